// The results folder. The engine looks and moves files, and `histomine workflow finish` decides which.

include { at; real; stored } from './files'
include { recordNames } from './names'

def isLink(path) {
    path.scheme == 'file' && path.isLink()
}

def sizesUnder(folder, prefix) {
    folder.listFiles().toList().findAll { entry -> entry.name != '.nextflow' && real(entry) != real(workflow.workDir) }.collectEntries { entry ->
        def name = prefix + entry.name.replaceAll('/$', '')
        def inside = entry.isDirectory() && (!isLink(entry) || !prefix) ? sizesUnder(entry, "${name}/".toString()) : [:]
        inside + [(name): isLink(entry) ? -1 : entry.isDirectory() ? -2 : entry.size()]
    }
}

def listing(outdir) {
    def sizes = outdir.isDirectory() ? sizesUnder(outdir, '') : [:]
    [
        address: outdir.toUriString(),
        real_address: real(outdir).toUriString(),
        sizes: sizes,
        texts: recordNames().findAll { name -> sizes[name] > 0 }.collectEntries { name -> [name, outdir.resolve(name).getText('UTF-8')] },
        can_link: outdir.scheme == 'file',
    ]
}

// The same lock as that of `histomine run`. It is null if another run holds it, and lasts as long as the engine.
def locked(outdir) {
    if (outdir.scheme != 'file') {
        return true
    }
    outdir.resolve('.ledger').mkdirs()
    def opened = new RandomAccessFile(outdir.resolve('.ledger/lock').toFile(), 'rw')
    try {
        return opened.channel.tryLock()
    }
    catch (Exception _noLocksOnThisStorage) {
        return true
    }
}

def finishRequest(plan, folders, outdir) {
    def facts = groovy.json.JsonOutput.toJson([
        listing: listing(outdir),
        real: plan.inputs.collectEntries { address -> [address, real(at(address)).toUriString()] },
        sizes: plan.copied.collectEntries { address -> [address, at(address).size()] },
    ])
    def progress = folders.collect { name, folder -> "\"${name}\": ${folder.resolve('.progress.json').getText('UTF-8')}" }
    stored("{\"plan\": ${plan.plan}, \"progress\": {${progress.join(', ')}}, ${facts.substring(1)}".toString())
}

def cleared(path) {
    path.parent.mkdirs()
    path.delete()
    path
}

def publish(answer, folders, outdir) {
    answer.moves.each { name, place ->
        java.nio.file.Files.move(outdir.resolve(name), cleared(outdir.resolve(place)))
        if (outdir.scheme == 'file' && !isLink(outdir.resolve(name).parent)) {
            outdir.resolve(name).parent.toFile().delete() // only an empty folder goes
        }
    }
    answer.texts.each { name, text -> cleared(outdir.resolve(name)).setText(text, 'UTF-8') }
    answer.links.each { name, address -> at(address).mklink(cleared(outdir.resolve(name))) }
    answer.copies.each { name, address -> at(address).copyTo(cleared(outdir.resolve(name))) }
    answer.from_tasks.entrySet().parallelStream().forEach { entry ->
        def source = folders[entry.value].resolve(entry.key)
        def target = cleared(outdir.resolve(entry.key))
        params.publish == 'link' ? source.mklink(target, hard: true) : source.copyTo(target)
    }
}
