-- Release 0.1.0 made each of these when it first needed it, and set no version.
CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS uses (
    page TEXT PRIMARY KEY, count INTEGER DEFAULT 0, last REAL DEFAULT 0, salience REAL DEFAULT 1,
    until REAL DEFAULT 0, streak INTEGER DEFAULT 0
);
-- `tie` is what the page said when it was judged, so a verdict lapses when that changes.
CREATE TABLE IF NOT EXISTS staleness (path TEXT PRIMARY KEY, tie TEXT, head TEXT, verdict TEXT);
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, agent TEXT, model TEXT, folder TEXT, local INTEGER, project TEXT,
    persona TEXT, started REAL, last REAL, ended INTEGER DEFAULT 0, process TEXT DEFAULT '',
    prompts INTEGER DEFAULT 0, checkout TEXT DEFAULT '', refiled INTEGER DEFAULT 0,
    latest INTEGER DEFAULT 0, written INTEGER DEFAULT 0, handed INTEGER DEFAULT 0
);
CREATE INDEX IF NOT EXISTS sessions_by_time ON sessions (last);
CREATE INDEX IF NOT EXISTS sessions_unhanded ON sessions (last) WHERE latest > handed;
CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY, session TEXT, time REAL, kind TEXT, text TEXT, detail TEXT, key TEXT,
    UNIQUE (session, key)
);
CREATE INDEX IF NOT EXISTS events_by_session ON events (session);
CREATE TABLE IF NOT EXISTS injections (
    session TEXT, time REAL, path TEXT, title TEXT, trigger TEXT, reason TEXT, subagent TEXT,
    key TEXT, live INTEGER DEFAULT 1, UNIQUE (session, key, path)
);
CREATE INDEX IF NOT EXISTS injections_by_path ON injections (path);
CREATE TABLE IF NOT EXISTS tokens (
    name TEXT PRIMARY KEY COLLATE NOCASE, digest TEXT UNIQUE, access TEXT, projects TEXT,
    created TEXT
);
CREATE TABLE IF NOT EXISTS llm_jobs (
    session TEXT PRIMARY KEY, done INTEGER DEFAULT 0, state TEXT DEFAULT 'idle',
    attempts INTEGER DEFAULT 0, due REAL DEFAULT 0, error TEXT DEFAULT '',
    instructions TEXT DEFAULT ''
);
CREATE TABLE IF NOT EXISTS llm_answers (session TEXT PRIMARY KEY, upto INTEGER, lessons TEXT);
CREATE TABLE IF NOT EXISTS llm_consents (
    project TEXT, provider TEXT, origin TEXT, ties TEXT, time REAL, PRIMARY KEY (project, provider)
);
