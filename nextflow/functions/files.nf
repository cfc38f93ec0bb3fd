// The user's files. The engine alone looks at them, since a task may run in a container or far from the storage.

include { fileOptions } from './names'

def at(address) {
    file(address.toString(), glob: false)
}

def readJson(path) {
    new groovy.json.JsonSlurperClassic().parseText(path.getText('UTF-8'))
}

def real(path) {
    path.scheme == 'file' && path.exists() ? path.toRealPath() : path
}

// The engine's staging script lets the shell expand $NAME and patterns, so a task would get the wrong file.
def stagingFault(paths) {
    def unfit = paths.collect { path -> real(path).toUriString() }.find { text ->
        def isPattern = text =~ /[*?\[{]/ && matches(text).any { other -> other.toUriString() != text }
        isPattern || text =~ /[$\p{Cntrl}]|\{.*(,|\.\.).*\}/
    }
    unfit ? "${unfit}: Nextflow cannot stage a path with \$, or one that a shell reads as a pattern; rename it, or use `histomine run`" : null
}

def matches(pattern) {
    try {
        return files(pattern, type: 'any').sort()
    }
    catch (Exception _malformed) {
        return []
    }
}

// The files that options name, as lists. A folder is made real so that `..` in a sheet leads where it should.
def studyFiles(options) {
    def found = options.subMap(fileOptions()).collectEntries { name, value ->
        [name, [value].flatten().collectMany { pattern -> (at(pattern).exists() ? [] : matches(pattern)) ?: [at(pattern)] }]
    }
    found.collectEntries { name, paths ->
        [name, paths.collect { path -> path.scheme == 'file' && path.parent ? real(path.parent).resolve(path.name) : path }]
    }
}

def entries(folder) {
    try {
        return folder.listFiles().toList().findAll { entry -> !entry.name.startsWith('.') }
    }
    catch (Exception _unlistable) {
        return []
    }
}

def walk(folder, leftOut) {
    def inside = real(folder) in leftOut ? [] : entries(folder)
    [folder] + inside.collectMany { entry -> entry.isDirectory() ? walk(entry, leftOut + [real(folder)]) : [entry] }
}

// The files that exist among these, with whatever lies beside them.
def withNeighbours(paths) {
    def listed = (paths.collect { path -> path.parent } as Set).collectMany { folder -> entries(folder) } as Set
    listed + paths.findAll { path -> !(path in listed) && path.exists() }
}

// What planning needs of a file: DICOM without a suffix is known by its start, and a VMS file names its parts.
def sketch(path) {
    if (path.isDirectory()) {
        return [kind: 'folder']
    }
    if (!path.exists()) {
        return [kind: 'broken link']
    }
    def length = path.name ==~ /(?i).*\.vm[su]/ ? 65536 : path.name ==~ /.*\.[A-Za-z]\w*/ ? 0 : 132
    try {
        return [kind: 'file', start: length ? path.withInputStream { stream -> stream.readNBytes(length) }.encodeBase64().toString() : '']
    }
    catch (Exception _unreadable) {
        return [kind: 'file']
    }
}

// Text as a file named for its content, so that -resume sees a change exactly when there is one.
def stored(text) {
    def path = workflow.workDir.resolve("histomine/${text.md5()}")
    if (!path.exists() || path.size() != text.getBytes('UTF-8').size()) {
        path.parent.mkdirs()
        path.bytes = text.getBytes('UTF-8')
    }
    path
}
