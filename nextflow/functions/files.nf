// The user's files. The engine alone looks at them, since a task may run in a container or far from the storage.
// It includes nothing: the strict parser fails on a script that does so and is itself included twice.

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
def studyFiles(named) {
    def found = named.collectEntries { name, value ->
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

// What deciding about a results folder needs: each size, -1 for a link and -2 for a folder, and its records.
def listing(outdir, records) {
    def sizes = outdir.isDirectory() ? sizesUnder(outdir, '') : [:]
    [
        address: outdir.toUriString(),
        real_address: real(outdir).toUriString(),
        sizes: sizes,
        texts: records.findAll { name -> sizes[name] > 0 }.collectEntries { name -> [name, outdir.resolve(name).getText('UTF-8')] },
        can_link: outdir.scheme == 'file',
    ]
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
