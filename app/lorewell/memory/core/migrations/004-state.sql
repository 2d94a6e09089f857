-- What the user had said when an agent saved a rule. `page` is the rule's id, or else its path.
CREATE TABLE quotations (page TEXT PRIMARY KEY, session TEXT, time REAL, words TEXT, request TEXT);
