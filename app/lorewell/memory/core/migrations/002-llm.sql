CREATE TABLE IF NOT EXISTS calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, wiki TEXT, project TEXT, purpose TEXT,
    provider TEXT, origin TEXT, model TEXT, tokens INTEGER, seconds REAL, outcome TEXT
);
CREATE INDEX IF NOT EXISTS calls_by_time ON calls (time);
