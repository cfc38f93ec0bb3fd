// The container of a tool: a SIF file, or an image in a registry.
def image(tool) {
    def version = '0.2.0'
    if (params.sifs || (!params.registry && workflow.containerEngine in ['apptainer', 'singularity'])) {
        return file(params.sifs ?: "${projectDir}/../sif", glob: false).resolve("${tool}_${version}.sif").toString()
    }
    "${(params.registry ?: 'localhost/histomine').replaceAll('/+$', '')}/${tool}:${version}"
}
