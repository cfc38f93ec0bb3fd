"""`histomine run`: the tools chained on one machine, and the plan that Nextflow shares."""
