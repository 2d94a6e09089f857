CREATE INDEX changes_by_file ON events (text, time) WHERE kind IN ('edited', 'wrote');
-- The last event that has been learned from.
ALTER TABLE sessions ADD COLUMN learned INTEGER DEFAULT 0;
UPDATE sessions SET learned = latest;
CREATE INDEX sessions_unlearned ON sessions (last) WHERE latest > learned;
CREATE TABLE notices (
    session TEXT, subject TEXT, time REAL, prompts INTEGER, key TEXT, UNIQUE (session, subject, key)
);
-- A row for each time that a cure worked. `scope` is the folder of a project or a persona.
CREATE TABLE cures (
    scope TEXT, session TEXT, event INTEGER, time REAL, signature TEXT, error TEXT, failed TEXT,
    worked TEXT, change TEXT, UNIQUE (session, event)
);
CREATE INDEX cures_by_signature ON cures (scope, signature);
-- A row for each session that made a request.
CREATE TABLE requests (
    scope TEXT, request TEXT, session TEXT, time REAL, prompt TEXT, UNIQUE (scope, request, session)
);
-- The learned pages that were made here, so that one which was deleted is not made again.
CREATE TABLE lessons (id TEXT PRIMARY KEY);
