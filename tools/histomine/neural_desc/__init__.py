"""neural-desc: a pretrained network's descriptor for each window of tissue."""
