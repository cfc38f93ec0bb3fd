#!/usr/bin/env nextflow

// `histomine run` for clusters and clouds. See docs/clusters.md.

include { SIMULATE   } from './modules/local/simulate'
include { PLAN_STUDY } from './subworkflows/local/plan'
include { TOOLS      } from './subworkflows/local/tools'
include { FINISH     } from './modules/local/finish'
include { at; readJson } from './functions/files'
include { commandLineFault; isSet; studyOptions; usage; wholeNumber } from './functions/options'
include { finishRequest; locked; publish } from './functions/results'

def simulatedFiles(study) {
    [slides: 'slides.csv', clinical: 'clinical.csv', expression: 'expression.csv', signature: 'signature.txt', gene_sets: 'pathways.gmt']
        .collectEntries { option, name -> [option, study.resolve(name).toUriString()] } + [labels: 'mutation']
}

def holding(plan, outdir, locks) {
    locks.add(locked(outdir))
    if (!locks[0]) {
        error("${outdir.toUriString()}: is being written by another run; wait for it, or choose another folder")
    }
    plan
}

def finished(answer, folders, outdir) {
    if (answer.refusal) {
        error(answer.refusal)
    }
    publish(answer, folders, outdir)
    answer.lines.findAll { _line -> !isSet('quiet') }.each { line -> log.info(line) }
}

workflow {
    if (isSet('help')) {
        log.info(usage())
        exit(0)
    }
    if (commandLineFault(args)) {
        error(commandLineFault(args))
    }

    // Simulated tables must never be joined to a user's own slides.
    named = studyOptions(args)
    options = params.containsKey('simulate') && !named.slides && !named.features
        ? SIMULATE(wholeNumber('simulate')).map { study -> simulatedFiles(study) + named }
        : channel.value(named)
    def state = [locks: [], outdir: at(params.outdir), isReal: !workflow.stubRun]
    plans = PLAN_STUDY(options).map { plan -> holding(plan, state.outdir, state.locks) }

    // Nothing reaches the results folder until every task is done, so it never holds a mix of two runs.
    FINISH(
        TOOLS(plans)
            .toList()
            .map { pairs -> [folders: pairs.collectEntries()] }
            .combine(plans)
            .filter { done, plan -> state.isReal && done.folders.size() == plan.tasks.size() }
            .map { done, plan -> [done.folders, finishRequest(plan, done.folders, state.outdir)] }
    )
    FINISH.out.map { folders, path -> finished(readJson(path), folders, state.outdir) }
    workflow.onComplete { state.locks.clear() }
}
