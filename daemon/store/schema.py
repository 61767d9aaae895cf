"""The tables. A database's `user_version` counts the migrations that it has had."""

APPLICATION_ID = 0x50544E45  # "PTNE"

MIGRATIONS = (
    """
    CREATE TABLE sessions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT UNIQUE,
        plan BLOB NOT NULL  -- JSON: the scenario, and the submitter's Python and environment
    );
    -- Apart from the plan and each other, so that a frequent small write moves no large value.
    CREATE TABLE session_parts (
        session INTEGER NOT NULL,
        part TEXT NOT NULL,  -- such as view, spent, footing, checkpoint or model
        value BLOB NOT NULL,
        PRIMARY KEY (session, part)
    );
    CREATE TABLE events (
        cursor INTEGER PRIMARY KEY AUTOINCREMENT,
        session INTEGER NOT NULL,
        event BLOB NOT NULL
    );
    CREATE INDEX events_by_session ON events (session);

    -- A row for each state in which a target's files were met; at most one is current.
    CREATE TABLE targets (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        identity BLOB NOT NULL,
        current INTEGER NOT NULL DEFAULT 1
    );
    CREATE UNIQUE INDEX current_targets ON targets (identity) WHERE current;
    CREATE TABLE dependencies (
        target INTEGER NOT NULL,
        path BLOB NOT NULL,
        digest TEXT NOT NULL,
        PRIMARY KEY (target, path)
    ) WITHOUT ROWID;
    CREATE TABLE digests (
        path BLOB PRIMARY KEY,
        stamp TEXT NOT NULL,
        digest TEXT NOT NULL
    ) WITHOUT ROWID;

    CREATE TABLE configs (
        id INTEGER PRIMARY KEY,  -- a hash of the values and the arguments that they become
        config BLOB NOT NULL
    );
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY,
        target INTEGER NOT NULL,    -- 0 if it is not to be reused
        config INTEGER NOT NULL,
        instance INTEGER NOT NULL,  -- a hash of its name and content
        seed INTEGER NOT NULL,
        repeat INTEGER NOT NULL,
        time_limit REAL NOT NULL,
        status TEXT NOT NULL,
        runtime REAL NOT NULL,
        metrics BLOB NOT NULL,
        answer,
        session INTEGER NOT NULL,   -- which paid for it, and may be gone
        position INTEGER NOT NULL,  -- of the instance in that session's scenario
        failure BLOB                -- JSON: cause and output
    );
    CREATE INDEX runs_by_config ON runs (target, config);
    CREATE INDEX runs_by_session ON runs (session, status);
    """,
    """
    ALTER TABLE targets ADD COLUMN used REAL NOT NULL DEFAULT 0;  -- last by a session, in Unix time
    UPDATE targets SET used = strftime('%s', 'now');
    """,
    """
    ALTER TABLE runs ADD COLUMN purpose INTEGER NOT NULL DEFAULT 0;  -- see `runs.Purpose`
    UPDATE runs SET session = -session, purpose = 1 WHERE session < 0;
    ALTER TABLE runs ADD COLUMN curve BLOB;  -- see `stats.curves.Curve`
    ALTER TABLE runs ADD COLUMN stopped INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD COLUMN anytime INTEGER NOT NULL DEFAULT 0;
    DROP INDEX runs_by_session;
    CREATE INDEX runs_by_session ON runs (session, status, purpose);
    -- Marks of files that a target writes, and digests of all the packages in a folder.
    DELETE FROM dependencies WHERE digest = 'output' OR CAST(path AS TEXT) LIKE '%/*.dist-info';
    CREATE TABLE imports (
        id INTEGER PRIMARY KEY,
        scenario BLOB NOT NULL,  -- the real path of its file
        digests BLOB NOT NULL,   -- of each run, to know it again
        runs BLOB NOT NULL       -- JSON: see `scenario.run_tables.table`
    );
    """,
)
