// Python reads the sheet and says where to look, the engine looks, and Python plans on what was seen.

include { PLAN as READ_SHEET; PLAN } from '../../modules/local/plan'
include { at; listing; readJson; real; sketch; stagingFault; stored; studyFiles; walk; withNeighbours } from '../../functions/files'
include { isSet; wholeNumber } from '../../functions/options'
include { fileOptions; recordNames } from '../../functions/names'

// An error that is raised in an included function reaches the user without its message.
def refuse(fault) {
    if (fault) {
        error(fault)
    }
}

def isSlideFolder(study) {
    study.files.slides && study.files.slides[0].isDirectory()
}

def request(study, names, seen) {
    def wanted = study.files.subMap(names - (isSlideFolder(study) ? ['slides'] : []))
    def staged = wanted.values().collectMany { paths -> paths }.findAll { path -> path.exists() }
    refuse(stagingFault(staged + [workflow.workDir]))
    def text = groovy.json.JsonOutput.toJson([
        options: study.options + study.files.collectEntries { name, paths -> [name, paths.collect { path -> path.toUriString() }] },
        home: System.getProperty('user.home'),
        launch_folder: workflow.launchDir.toUriString(),
        batch_size: wholeNumber('batch_size'),
        listing: seen == null ? null : listing(at(params.outdir), recordNames()),
        staged: staged.withIndex().collectEntries { path, index -> [path.toUriString(), "staged/file${index + 1}"] },
        seen: seen?.collectEntries { path -> [path.toUriString(), sketch(path)] },
    ])
    [study, stored(text), staged]
}

def answered(path) {
    def answer = readJson(path)
    refuse(answer.refusal)
    answer
}

def seen(study, answer) {
    def ours = [workflow.workDir, at(params.outdir)].collect { folder -> real(folder) }
    def inFolder = isSlideFolder(study) ? walk(study.files.slides[0], ours - [real(study.files.slides[0])]) : []
    inFolder + withNeighbours(answer.look_at.collect { address -> at(address) })
}

def planned(plan) {
    refuse(plan.inputs.findResult { address -> at(address).exists() ? null : "${address}: no such file or folder; check the path" })
    refuse(stagingFault(plan.tasks.collectMany { task -> task.addresses }.toUnique().collect { address -> at(address) }))
    plan.notes.findAll { _note -> !isSet('quiet') }.each { note -> log.info(note) }
    plan
}

workflow PLAN_STUDY {
    take:
    options // value: the options of `histomine run`, by name

    main:
    READ_SHEET(options.map { named -> request([options: named, files: studyFiles(named.subMap(fileOptions()))], ['slides'], null) })
    PLAN(READ_SHEET.out.map { study, path -> request(study, study.files.keySet().toList(), seen(study, answered(path))) })
    plans = PLAN.out.map { _study, path -> planned(answered(path)) }

    emit:
    plans
}
