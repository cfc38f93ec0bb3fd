// The plan lists the tasks. Each has a name, the tasks that it reads from, the user's files and its jobs.

include { at; stored } from './files'

def inputs(task, folders) {
    [task.name, stored(task.text), folders, task.addresses.collect { address -> at(address) }]
}

// The inputs of a stage's tasks, each as soon as all that it needs is among the finished [name, folder] pairs.
def ready(plans, stage, finished) {
    def tasks = plans.map { plan -> [all: plan.tasks.findAll { task -> task.stage == stage }] }
    def first = tasks.flatMap { own -> own.all.findAll { task -> !task.needs }.collect { task -> inputs(task, []) } }
    def later = finished
        .combine(tasks)
        .flatMap { name, folder, own ->
            own.all.findAll { task -> name in task.needs }.collect { task -> [groupKey(task.name, task.needs.size()), [task: task, name: name, folder: folder]] }
        }
        .groupTuple()
        // Tasks finish in any order, and -resume needs the same one each time. After a crash, a group is short.
        .filter { _key, parts -> parts.size() == parts[0].task.needs.size() }
        .map { _key, parts -> inputs(parts[0].task, parts.toSorted { part -> part.name }.collect { part -> part.folder }) }
    first.mix(later)
}
