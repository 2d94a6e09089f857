-- Where each event took place: the top of its checkout, and the folder that stands for its repository.
ALTER TABLE events ADD COLUMN checkout TEXT DEFAULT '';
ALTER TABLE events ADD COLUMN repository TEXT DEFAULT '';
-- The folder that the session's agent is in now.
ALTER TABLE sessions ADD COLUMN current TEXT DEFAULT '';
