"""gallery-cut: pictures of the codewords, cut from one slide."""
