-- An answer log of format 1, from scripted input. Later versions must still read it.
PRAGMA application_id = 1818651489;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE answers (
    id INTEGER PRIMARY KEY,
    question TEXT NOT NULL REFERENCES questions,
    choice TEXT,
    correction TEXT,
    person TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0,
    time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO "answers" VALUES(1,'q59923ffd7420c60b','no',NULL,'terminal',0,1,'2027-01-02 05:16:17');
INSERT INTO "answers" VALUES(2,'q59923ffd7420c60b','yes',NULL,'terminal',0,0,'2027-01-02 05:16:17');
INSERT INTO "answers" VALUES(3,'q6f1b080964b9c961',NULL,NULL,'terminal',0,0,'2027-01-02 05:16:17');
INSERT INTO "answers" VALUES(4,'q780b44c7e75b032b','place','17:30','terminal',0,0,'2027-01-02 05:16:17');
INSERT INTO "answers" VALUES(5,'qaedf30828d1d40f7','no',NULL,'terminal',0,0,'2027-01-02 05:16:17');
INSERT INTO "answers" VALUES(6,'qbf2355b92dcb48ac','yes',NULL,'simulated',1,0,'2027-01-02 05:16:17');
CREATE TABLE questions (id TEXT PRIMARY KEY, asked TEXT NOT NULL, exported TEXT);
INSERT INTO "questions" VALUES('q59923ffd7420c60b','[["item", "L1", "R1"], null, ["no", "yes"], [[["L1", "R1"], "ea5c29b5ade54da1"]]]',NULL);
INSERT INTO "questions" VALUES('q6f1b080964b9c961','[["item", "L2", "R2"], null, ["no", "yes"], [[["L2", "R2"], "738f54caf8dcc278"]]]',NULL);
INSERT INTO "questions" VALUES('q780b44c7e75b032b','[["item", "t1", "22"], null, ["none", "person", "place"], [[["t1", "22"], "e35a927272a2fb72"]]]',NULL);
INSERT INTO "questions" VALUES('qaedf30828d1d40f7','[["rule", "r"], "yes: Match: same name.", ["no", "yes"], [[["L1", "R1"], "ea5c29b5ade54da1"]]]',NULL);
INSERT INTO "questions" VALUES('qbf2355b92dcb48ac','[["item", "L3", "R3"], null, ["no", "yes"], [[["L3", "R3"], "ad7f29712a1ecea9"]]]',NULL);
CREATE INDEX answers_by_question ON answers (question);
COMMIT;
