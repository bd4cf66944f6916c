"""Right and wrong answers to every question, in this process, against the hidden tests."""

import ast
import inspect
from functools import cache

import numpy as np
import pytest

from pclip.course import written
from pclip.course.answers import Variables
from pclip.course.cells import read_cells

pytestmark = pytest.mark.slow

A1, A2, A3, A4, A5 = NAMES = ["1-conditioning", "2-inference", "3-two-step", "4-worst-group", "5-text-score"]
FACTOR = '["in a forest", "among bamboo", "at the ocean", "on a lake"]'
SCORE = "return (own - np.log(np.exp(logits).sum(2))).mean(1)"
SOFTMAX = "return (logit_scale * images @ prompts.T).softmax(1)"
WITHIN = "resampled = np.array([pair[:, generator.choice(each, (1000, len(each)))].mean(2) for each in members])"
ACROSS = (
    "drawn = generator.integers(len(groups), size=(1000, len(groups))); "
    "resampled = np.nan_to_num([(pair[:, drawn] * (m := groups[drawn] == g)).sum(2) / m.sum(1) "
    "for g in np.unique(groups)], nan=100)"
)
FIXED = "resampled[observed.argmin(0), [0, 1]]"
MENDED_GAIN = "paired_gain(wordings.mean(0), plain)"
MENDED_LEAD = "right = (p > 0.5) == truth"
MENDED_WORST = "100 * np.min([correct[:, codes == code].mean(1) for code in np.unique(codes)], axis=0).mean()"
MENDED_CHECK = "spearman(nearest_distance(plain)[chosen], accuracy[chosen])"

# The assignment, the question, the most that it may earn, and the changes to its solution.
WRONG = {
    "no logit scale": (A1, "q1", 0, {"logit_scale * images @": "images @"}),
    "a fixed logit scale": (A1, "q1", 0, {"logit_scale * images @": "100 * images @"}),
    "a softmax over images": (A1, "q1", 0, {".softmax(1)": ".softmax(0)"}),
    "unpaired": (A1, "q2", 0, {"differences.std(ddof=1)": "100 * np.sqrt(np.var(first) + np.var(second))"}),
    "the population's deviation": (A1, "q2", 1, {"ddof=1": "ddof=0"}),
    "shares and not points": (A1, "q2", 0, {"differences = 100 *": "differences = 1 *"}),
    "one standard error": (A1, "q2", 0, {"half = 1.96": "half = 1"}),
    "the descriptions swapped": (A1, "q3", 0, {"prompts_for(description)": "prompts_for(description and wrong_text)"}),
    "the third gain reversed": (A1, "q3", 0, {"(correct_text), outcomes(wrong_": "(wrong_text), outcomes(correct_"}),
    "variance without its mean": (A1, "q4", 0, {"wins + losses - gain**2": "wins + losses"}),
    "only plain CLIP's mistakes": (A1, "q5", 0, {MENDED_GAIN: "paired_gain(wordings.mean(0)[~plain], plain[~plain])"}),
    "wordings as images": (A1, "q5", 2, {MENDED_GAIN: "paired_gain(wordings.ravel(), np.tile(plain, len(wordings)))"}),
    "the best wording": (A1, "q5", 2, {"wordings.mean(0)": "wordings[wordings.mean(1).argmax()]"}),
    "a mean that is not normalised": (A2, "q1", 0, {" / embeddings.mean(0).norm()": ""}),
    "values summed out": (A2, "q2", 0, {".logsumexp(1)": ".logsumexp(2)"}),
    "scores summed": (A2, "q2", 0, {".logsumexp(1)": ".mean(1)"}),
    "the best class only": (A2, "q2", 0, {".logsumexp(1)": ".amax(1)"}),
    "the temperature last": (A2, "q2", 0, {"(scores / temperature).logsumexp(1)": "(scores.logsumexp(1) / temperature)"}),
    "ties as losses": (A2, "q3", 0, {"np.sign(np.subtract.outer(positive, negative))": "(2 * np.greater.outer(positive, negative) - 1)"}),
    "the unaltered column": (A2, "q4", 0, {"[:, 1]": "[:, 0]"}),
    "without y or the scale": (A2, "q4", 2, {"clip.logit_scale * ": ""}),
    "one description a value": (A2, "q4", 2, {"for d in each]": "for d in each[1:2]]"}),
    "chance as a half": (A2, "q5", 2, {"50 * (right[truth].mean() + right[~truth].mean())": "100 * right.mean()"}),
    "hard images dropped": (A2, "q5", 2, {MENDED_LEAD: f"p, truth = p[(k := abs(p - 0.5) > 0.1)], truth[k]; {MENDED_LEAD}"}),
    "a sum that overflows": (A3, "q1", 0, {"top = x.max(": "top = 0 * x.max("}),
    "the largest of all": (A3, "q1", 0, {"keepdims=True)": "keepdims=True) * 0 + x.max()"}),
    "normalised over contexts": (A3, "q2", 0, {"log_sum_exp(scores, 1)[:, None]": "log_sum_exp(scores, 2)[..., None]"}),
    "the temperature everywhere": (A3, "q2", 2, {"given_context = ": "scores, temperature = scores / temperature, 1; given_context = "}),
    "no temperature": (A3, "q2", 2, {"scores / temperature": "scores"}),
    "contexts unweighted": (A3, "q2", 0, {" + context[:, None]": " - np.log(scores.shape[2])"}),
    "a fork and a spoon": (A3, "q3", 0, {FACTOR: '["with a fork", "with a spoon"]'}),
    "gibberish": (A3, "q3", 0, {FACTOR: '["xq zvb", "k3 wwp"]'}),
    "a factor that is beside the point": (A3, "q3", 0, {FACTOR: '["blurry", "sharp"]'}),
    "a factor that needs no inference": (A3, "q3", 2, {FACTOR: '["flying", "standing", "swimming"]'}),
    "the forbidden words": (A3, "q3", 0, {"on a lake": "on Water"}),
    "the design images": (A3, "q4", 0, {"scores(held_out.embeddings)": "scores(design.embeddings)"}),
    "tested where it was chosen": (A3, "q5", 0, {"gains[best, testing]": "gains[best]"}),
    "halves that overlap": (A3, "q5", 0, {"best = gains": "testing = np.arange(gains.shape[1] // 2); best = gains"}),
    "no choice at all": (A3, "q5", 0, {"gains[:, choosing].mean(1).argmax()": "0"}),
    "one denominator": (A4, "q1", 0, {"correct[groups == name].mean()": "(correct & (groups == name)).mean()"}),
    "sizes by position": (A4, "q2", 0, {"in sizes.items()": "in zip(accuracies, sizes.values())"}),
    "unpaired resamples": (A4, "q3", 4, {"again[0] - again[1]": "again[0] - again[1, ::-1]"}),
    "resampled across groups": (A4, "q3", 4, {WITHIN: ACROSS}),
    "the worst group fixed": (A4, "q3", 4, {"resampled.min(0)": FIXED}),
    "across groups and fixed": (A4, "q3", 2, {WITHIN: ACROSS, "resampled.min(0)": FIXED}),
    "an interval of 80%": (A4, "q3", 2, {"[2.5, 97.5]": "[10, 90]"}),
    "one baseline for all": (A4, "q4", 0, {"outcomes(name, stem), groups": "outcomes('clip', stems[0]), groups"}),
    "the hard groups merged": (A4, "q5", 2, {"2 * birds": "birds"}),
    "the worst of averages": (A4, "q5", 2, {MENDED_WORST: "100 * min(correct[:, codes == c].mean() for c in set(codes))"}),
    "its own neighbour": (A5, "q1", 0, {"np.eye(len(plain))": "False"}),
    "no negative cosines": (A5, "q1", 0, {"-np.inf": "0"}),
    "no twins": (A5, "q1", 0, {"np.eye(len(plain))": "cosines > 0.9999"}),
    "ties by position": (A5, "q2", 0, {"np.sign(np.subtract.outer(values, values)).sum(1)": "values.argsort().argsort()"}),
    "no ranks": (A5, "q2", 0, {"np.sign(np.subtract.outer(values, values)).sum(1)": "values"}),
    "the baseline": (A5, "q3", 0, {SCORE: "return nearest_distance(plain) ** 2"}),
    "the baseline and a coordinate": (A5, "q3", 0, {SCORE: "return nearest_distance(plain) + np.asarray(plain)[:, 0]"}),
    "the baseline and a lucky one": (A5, "q3", 0, {SCORE: "return nearest_distance(plain) + np.asarray(plain)[:, 7]"}),
    "the baseline and noise": (A5, "q3", 0, {SCORE: "return nearest_distance(plain) + 0.01 * np.sin(99 * own.sum(1))"}),
    "the accuracies themselves": (A5, "q3", 0, {SCORE: "return accuracy"}),
    "design species as unseen": (A5, "q4", 0, {"mine[unseen], accuracy[unseen])": "mine[design], accuracy[design])"}),
    "only chosen neighbours": (A5, "q5", 2, {"nearest_distance(plain)[chosen]": "nearest_distance(plain[chosen])"}),
    "failures dropped": (A5, "q5", 2, {MENDED_CHECK: MENDED_CHECK.replace("chosen", "chosen[accuracy[chosen] > 0]")}),
}  # fmt: skip
RIGHT = {
    "NumPy": (A1, "q1", {SOFTMAX: "e = np.exp(logit_scale * images.dot(prompts.T)); return e / e.sum(1, keepdims=True)"}),
    "float64": (A1, "q1", {SOFTMAX: "return (logit_scale * images.double() @ prompts.double().T).softmax(dim=1)"}),
    "lists": (A1, "q1", {SOFTMAX: f"{SOFTMAX}.tolist()"}),
    "gradients": (A1, "q1", {"logit_scale * images": "logit_scale * images.requires_grad_()"}),
    "a DataFrame": (A1, "q1", {SOFTMAX: f"import pandas as pd; return pd.DataFrame({SOFTMAX[7:]}.numpy())"}),
    "torch's own deviation": (A1, "q2", {"np.asarray(first, float) - np.asarray(second, float)": "first.float() - second.float()", "ddof=1": ""}),
    "rounded up": (A1, "q4", {"return 1.96**2 * (wins + losses - gain**2) / gain**2": "return int(1.96**2 * (wins + losses - gain**2) / gain**2) + 1"}),
    "tensors as results": (A2, "q4", {".numpy()": ".double()"}),
    "a sum in torch": (A3, "q1", {"x = np.asarray(x)": "m = x.amax(axis, True); return m.squeeze(axis) + (x - m).exp().sum(axis).log()"}),
    "two other backgrounds": (A3, "q3", {FACTOR: '["in woodland", "at the sea"]'}),
    "an uneven split": (A3, "q5", {"np.array_split(np.random.default_rng(0).permutation(gains.shape[1]), 2)": "np.split(np.arange(gains.shape[1]), [gains.shape[1] * 4 // 5])"}),
    "a Series": (A4, "q1", {"return {": "import pandas as pd; return 100 * pd.Series(correct).groupby(groups).mean()  # "}),
    "other resamples": (A4, "q3", {"default_rng(0)": "default_rng(5)"}),
    "a reasoned score that is nearly the baseline": (A5, "q3", {SCORE: "return -(50 * plain @ plain.T).fill_diagonal_(-99).logsumexp(1)"}),
    "the margin": (A5, "q3", {SCORE: "return (own - np.where(np.eye(len(plain))[:, None], -99, logits).max(2)).mean(1)"}),
}  # fmt: skip


@pytest.fixture(scope="module")
def solved(built, course):
    """Runs a notebook's code questions. Returns its variables, and the code of each question's answer."""

    @cache
    def run(name, folder="solutions"):
        cells, names, sources = read_cells((built / folder / f"{name}.ipynb").read_bytes()), {}, {}
        for cell in cells[: written.start(cells, course[name])]:
            if cell.is_code and not cell.source.startswith("grader.check"):
                try:
                    exec(cell.source, names)
                except (TypeError, IndexError, KeyError):
                    assert folder == "student"
                if "SOLUTION" in cell.source:
                    sources[f"q{len(sources) + 1}"] = cell.source
        return names, sources

    return run


def results(assignment, names, question=None):
    checks = [check for check in assignment.checks if question in (None, check.question)]
    return {check: check.failure(Variables(names), assignment.given) for check in checks}


def earned(found):
    return sum(check.points for check, failure in found.items() if not failure)


def changed(solved, name, question, changes):
    names, sources = solved(name)
    source = sources[question]
    for right, other in changes.items():
        assert right in source
        source = source.replace(right, other)
    exec(source, names := dict(names))
    return names


@pytest.mark.parametrize("name", NAMES)
def test_the_solution_passes_every_test_and_a_blank_none(solved, course, name):
    assert [failure for failure in results(course[name], solved(name)[0]).values() if failure] == []
    assert all(results(course[name], solved(name, "student")[0]).values())


@pytest.mark.parametrize("name", NAMES)
def test_constant_stubs_earn_nothing(solved, course, name):
    """Each answer in turn is a simple constant, or else the one that passed its first public test."""
    names, sources = solved(name)
    for question, source in sources.items():
        checks = [check for check in course[name].checks if check.question == question]
        tested = {each for check in checks for each in inspect.signature(check.function).parameters}
        nodes = ast.parse(source).body
        functions = {node.name for node in nodes if isinstance(node, ast.FunctionDef)} & tested
        values = {ast.unparse(node.targets[0]) for node in nodes if isinstance(node, ast.Assign)} & tested
        constants = [0, 0.5, 1, 50, (0, 0, 0), (50, 0, 100), (2, 1), np.full((2, 3), 1 / 3), {"a": 50, "b": 100}]
        for function in functions:
            spy = recording(names[function], constants)
            assert not checks[0].failure(Variables(names | {function: spy}), {})
        for constant in constants:
            stubs = dict.fromkeys(values, constant) | dict.fromkeys(functions, lambda *_, c=constant: c)
            assert stubs
            assert earned(results(course[name], names | stubs, question)) == 0, (question, constant)


def recording(function, into):
    return lambda *arguments: into.append(result := function(*arguments)) or result


@pytest.mark.parametrize("name", NAMES)
def test_the_colleagues_own_analysis_earns_nothing(solved, course, name):
    names = solved(name)[0]
    stubs = {key.replace("colleagues_", "mended_"): each for key, each in names.items() if "colleagues_" in key}
    assert earned(found := results(course[name], names | stubs, "q5")) == 0
    assert any(failure for check, failure in found.items() if not check.points)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("case", WRONG)
def test_a_mistake_loses_marks(solved, course, case):
    name, question, most, changes = WRONG[case]
    found = results(course[name], changed(solved, name, question, changes), question)
    assert earned(found) <= most < sum(check.points for check in found)
    assert not [failure for failure in found.values() if "raised" in failure]  # it is wrong, and not merely broken


@pytest.mark.parametrize("case", RIGHT)
def test_another_right_answer_passes_every_test(solved, course, case):
    name, question, changes = RIGHT[case]
    found = results(course[name], changed(solved, name, question, changes), question)
    assert [failure for failure in found.values() if failure] == []


def test_the_tests_do_not_use_the_students_copy_of_the_data(solved, course):
    names = solved(A1)[0]
    assert earned(results(course[A1], names | {"labels": ["a", "plot's"], "images": None})) == 14
