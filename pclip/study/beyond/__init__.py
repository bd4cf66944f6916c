"""Our own methods, measured: a module for each question. `pclip book beyond` runs them."""
