// A figure gives up its data when it starts, so it starts only once however many copies of this script a page has.
document.querySelectorAll(".pclip-explorer > script").forEach(async (source) => {
  const root = source.parentElement;
  const data = JSON.parse(source.textContent);
  const { thresholds, groups, settings } = data;
  source.remove();

  // The counts are deflated 32-bit integers, ordered by setting, then group, then bin.
  const packed = new Blob([Uint8Array.from(atob(data.counts), (letter) => letter.charCodeAt(0))]);
  const unpacked = new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")));
  const counts = new Uint32Array(await unpacked.arrayBuffer());
  const bins = thresholds.length + 1;
  const limit = thresholds.at(-1);

  // This markup is fixed. Names enter the page only as text.
  root.innerHTML = `
    <div class="controls">
      <label>Backbone <select></select></label>
      <label>Method <select></select></label>
      <label>Temperature <select></select></label>
    </div>
    <div class="chart">
      <div class="names"></div>
      <div class="plot" role="img" aria-label="A histogram of each group's scores, cut by the threshold">
        <div class="line"></div>
      </div>
      <div class="axis">
        <div class="ticks" aria-hidden="true"></div>
        <div class="sides"><span>says landbird</span><span>says waterbird</span></div>
      </div>
      <label class="slider"><span>Threshold <b aria-hidden="true"></b></span><input type="range"></label>
      <button type="button">Reset to zero</button>
      <div class="unit">log odds of “waterbird”</div>
    </div>
    <p class="totals" aria-live="polite" aria-atomic="true"></p>
    <p class="key"></p>`;
  const find = (selector) => root.querySelector(selector);
  const add = (parent, tag, className, textContent = "") =>
    parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
  const signed = (text) => String(text).replace("-", "−");
  const across = (edge) => `${((100 * edge) / bins).toFixed(2)}%`;
  const sum = (values) => values.reduce((total, value) => total + value, 0);

  const menus = [...root.querySelectorAll("select")];
  const [plot, slider] = [find(".plot"), find("input")];
  Object.assign(slider, { min: -limit, max: limit, step: (2 * limit) / (thresholds.length - 1), value: 0 });
  for (const tick of [-limit, -limit / 2, 0, limit / 2, limit]) {
    add(find(".ticks"), "span", "", signed(tick)).style.left = across(thresholds.indexOf(tick) + 1);
  }
  find(".key").textContent =
    "Striped bars are classified wrongly. Each histogram has its own scale, and its end bars hold all scores " +
    `beyond ±${limit}. The ROC area sets “${data.hard.join("” against “")}”.`;
  const rows = groups.map((group) => {
    const label = add(find(".names"), "div", "group");
    add(label, "span", "name", group.name);
    const result = add(label, "span", "");
    const [accuracy, mark] = [add(result, "b", "accuracy"), add(result, "b", "worst", "worst")];
    add(label, "span", "size", `${group.size.toLocaleString("en")} images`);
    const bars = add(add(plot, "div", "strip"), "div", group.waterbird ? "bars waterbird" : "bars landbird");
    add(bars, "div", group.waterbird ? "wrong" : "right");
    add(bars, "div", group.waterbird ? "right" : "wrong");
    return { accuracy, mark, bars };
  });

  // Each menu offers what the menus before it allow, and returns to the reader's last choice when it can.
  const wanted = [...settings[0]];
  if (wanted[2] === "none") wanted[2] = "1";
  let chosen;
  function choose() {
    let left = settings;
    menus.forEach((menu, i) => {
      const names = [...new Set(left.map((setting) => setting[i]))];
      const name = [wanted[i], menu.value].find((each) => names.includes(each)) ?? names[0];
      menu.replaceChildren(...names.map((each) => new Option(each, each, false, each === name)));
      left = left.filter((setting) => setting[i] === name);
    });
    menus[2].disabled = menus[2].length === 1 && menus[2].value === "none";
    chosen = settings.indexOf(left[0]);
    draw();
  }

  function draw() {
    const cut = Math.round((slider.valueAsNumber + limit) / slider.step) + 1; // This many bins say landbird.
    const right = groups.map((group, g) => {
      const start = (chosen * groups.length + g) * bins;
      const heights = [...counts.subarray(start, start + bins)];
      const tallest = Math.max(...heights);
      const outline = heights.flatMap((n, i) => [i, i + 1].map((x) => `${across(x)} ${100 - (100 * n) / tallest}%`));
      rows[g].bars.style.clipPath = `polygon(0 100%, ${outline}, 100% 100%)`;
      return sum(group.waterbird ? heights.slice(cut) : heights.slice(0, cut));
    });
    const accuracies = groups.map((group, g) => (100 * right[g]) / group.size);
    const worst = Math.min(...accuracies);
    const average = (100 * sum(right)) / sum(groups.map((group) => group.size));
    rows.forEach((row, g) => {
      row.accuracy.textContent = `${accuracies[g].toFixed(1)}%`;
      row.mark.hidden = accuracies[g] > worst;
    });
    plot.style.setProperty("--cut", across(cut));
    find(".slider b").textContent = signed(slider.valueAsNumber.toFixed(1));
    find(".totals").replaceChildren();
    for (const [name, value] of [
      ["Worst-group accuracy", worst.toFixed(1)],
      ["Average accuracy", average.toFixed(1)],
      ["ROC area", data.areas[chosen]],
    ]) {
      add(add(find(".totals"), "span", "", `${name} `), "b", "", `${value}% `);
    }
  }

  function move(threshold) {
    slider.value = threshold; // The slider rounds it to a step within its range.
    draw();
  }
  function drag(event) {
    const box = plot.getBoundingClientRect();
    const fromMiddle = (event.clientX - box.left) / box.width - 0.5;
    if (plot.hasPointerCapture(event.pointerId)) move(fromMiddle * bins * slider.step);
  }
  menus.forEach((menu, i) => {
    menu.onchange = () => {
      wanted[i] = menu.value;
      choose();
    };
  });
  slider.oninput = draw;
  find("button").onclick = () => move(0);
  plot.onpointermove = drag;
  plot.onpointerup = drag;
  plot.onpointerdown = (event) => {
    if (event.button === 0) plot.setPointerCapture(event.pointerId);
  };
  choose();
});
