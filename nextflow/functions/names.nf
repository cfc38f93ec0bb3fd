// Made by `make workflow` from the tools' stage.py files.

// The options that name files, which the engine must stage.
def fileOptions() {
    ['slides', 'codebook', 'examples', 'codewords', 'features', 'clinical', 'expression', 'signature', 'gene_sets', 'gene_map']
}

// The files that say what earlier runs wrote in a results folder.
def recordNames() {
    ['plan.json', 'report/.sha256sums', 'report/viewer/.sha256sums']
}
