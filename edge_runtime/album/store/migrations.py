"""The library's tables, as the steps that make them.

A library's format is the number of these steps that it has been through. Add a step; never edit one.
"""

MIGRATIONS = [
    [
        """CREATE TABLE photos (
            id INTEGER PRIMARY KEY,
            path BLOB UNIQUE,  -- NULL once the file is gone
            stamp TEXT NOT NULL,
            sidecars INTEGER NOT NULL,
            digest BLOB NOT NULL,
            method TEXT NOT NULL,  -- the detector and the model
            taken TEXT,
            taken_source TEXT
        )""",
        "CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT)",
        """CREATE TABLE faces (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
            person INTEGER REFERENCES people,
            grouped INTEGER NOT NULL DEFAULT 0,  -- 1 once it has been given to a person, or to no one
            x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL,
            score REAL NOT NULL,
            quality REAL NOT NULL,
            age REAL NOT NULL, age_low REAL NOT NULL, age_high REAL NOT NULL,
            maleness REAL NOT NULL,
            time REAL, first_seen REAL, last_seen REAL,  -- seconds into a video
            model TEXT NOT NULL,  -- the id of the model that made the embeddings
            landmarks BLOB NOT NULL,  -- little-endian float32
            identity BLOB NOT NULL, kinship BLOB NOT NULL  -- little-endian float16
        )""",
        "CREATE INDEX photos_by_digest ON photos (digest)",
        "CREATE INDEX faces_by_photo ON faces (photo)",
        "CREATE INDEX faces_by_person ON faces (person)",
        "CREATE INDEX faces_to_group ON faces (model) WHERE NOT grouped",
    ],
    [
        # Format 1 named the model here too. That matches no detector, so its photos are analysed again.
        "ALTER TABLE photos RENAME method TO finder",
        "ALTER TABLE photos ADD width INTEGER",
        "ALTER TABLE photos ADD height INTEGER",
        "ALTER TABLE photos ADD year REAL",  # This is `taken`, as a number.
        # A photo is away if it went with its whole folder, which may come back.
        "ALTER TABLE photos ADD away INTEGER NOT NULL DEFAULT 0",
        "UPDATE photos SET year = fractional_year(taken) WHERE taken IS NOT NULL",
        "ALTER TABLE faces ADD prominent INTEGER NOT NULL DEFAULT 1",  # It is not in the background.
        "ALTER TABLE faces ADD placed TEXT",  # It is 'user' or 'region' if its person was not our guess.
        "ALTER TABLE faces ADD state TEXT",  # It is 'rejected' for what is no face, or 'forgotten'.
        "ALTER TABLE faces ADD label TEXT",  # The name that its file last gave it.
        # A person is kept once a correction has touched them. Only the user may then merge them away.
        "ALTER TABLE people ADD kept INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE people ADD hidden INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE people ADD born TEXT",
        "ALTER TABLE people ADD gender TEXT",
        "ALTER TABLE people ADD became INTEGER REFERENCES people",  # The person that they were merged into.
        "ALTER TABLE people ADD stale INTEGER NOT NULL DEFAULT 1",  # Their summary must be made again.
        "UPDATE people SET kept = name IS NOT NULL",
        """CREATE TABLE summaries (  -- of each person who is in a photo
            person INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE,
            photos INTEGER NOT NULL,
            maleness REAL NOT NULL,
            birth REAL,
            youngest REAL NOT NULL, oldest REAL NOT NULL,
            cover INTEGER NOT NULL,  -- their clearest face
            best_photo BLOB NOT NULL
        )""",
        """CREATE TABLE crops (  -- the aligned face, as a JPEG
            face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, jpeg BLOB NOT NULL
        )""",
        """CREATE TABLE refusals (  -- this face is not this person
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            face INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
            person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE
        )""",
        """CREATE TABLE doubts (  -- two people who may be one
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            first INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
            second INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
            chance REAL NOT NULL
        )""",
        """CREATE TABLE relations (  -- `first` is the `kind` of `second`; the last row of a pair holds
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            first INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
            kind TEXT,  -- NULL if they are not related
            second INTEGER NOT NULL REFERENCES people ON DELETE CASCADE
        )""",
        "CREATE TABLE history (id INTEGER PRIMARY KEY, title TEXT NOT NULL, changes TEXT NOT NULL)",
        """CREATE TABLE folders (  -- with the settings and the progress of their last scan
            path BLOB PRIMARY KEY, model TEXT NOT NULL, detector TEXT NOT NULL,
            done INTEGER NOT NULL, total INTEGER NOT NULL, time REAL NOT NULL
        )""",
        "DROP INDEX faces_by_person",
        "DROP INDEX faces_by_photo",
        "CREATE INDEX faces_by_person ON faces (person, state, photo, age)",
        "CREATE INDEX faces_by_photo ON faces (photo, person)",
        "CREATE INDEX faces_by_model ON faces (model)",
        "CREATE INDEX faces_by_label ON faces (label) WHERE label IS NOT NULL",
        "CREATE INDEX refusals_by_face ON refusals (face)",
        "CREATE INDEX refusals_by_person ON refusals (person)",
        "CREATE INDEX doubts_by_first ON doubts (first)",
        "CREATE INDEX doubts_by_second ON doubts (second)",
        "CREATE INDEX people_by_successor ON people (became) WHERE became IS NOT NULL",
        """CREATE TRIGGER face_changed AFTER UPDATE OF person, photo, age ON faces BEGIN
            UPDATE people SET stale = 1 WHERE id IN (old.person, new.person) AND NOT stale;
        END""",
        """CREATE TRIGGER face_added AFTER INSERT ON faces BEGIN
            UPDATE people SET stale = 1 WHERE id = new.person;
        END""",
        """CREATE TRIGGER photo_changed AFTER UPDATE OF path, taken ON photos BEGIN
            UPDATE people SET stale = 1 WHERE id IN (SELECT person FROM faces WHERE photo = new.id);
        END""",
    ],
]
