"""From the options of a study to concrete jobs, by the stages that the tools declare."""
