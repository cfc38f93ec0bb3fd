// The results folder. The engine looks and moves files, and `histomine workflow finish` decides which.

include { at; isLink; listing; real; stored } from './files'
include { recordNames } from './names'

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
        listing: listing(outdir, recordNames()),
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
