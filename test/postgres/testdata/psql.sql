CREATE TABLE psql_posts (author VARCHAR, at TIMESTAMP, topic VARCHAR, likes DECIMAL(10, 2) DEFAULT 0, PRIMARY KEY (author, at))
  PARTITION BY HASH (author) PARTITIONS 4;
CREATE TABLE psql_ranges (id INT PRIMARY KEY)
  PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (100), PARTITION rest VALUES LESS THAN MAXVALUE);
CREATE TABLE psql_clicks (page VARCHAR NOT NULL) WITH ('connector' = 'grpc');
CREATE INDEX psql_by_topic ON psql_posts (topic) LOCAL;
CREATE INDEX psql_by_likes ON psql_posts (likes) GLOBAL;
INSERT INTO psql_posts VALUES ('al', '2026-03-01 10:00:00', 'go', 1.5);
\copy psql_posts (author, at, topic) FROM 'posts.csv' CSV HEADER
COPY psql_ranges FROM STDIN;
1
200
\.
SELECT * FROM psql_posts ORDER BY author;
SELECT topik FROM psql_posts;
\dt psql_*
\d public.psql_clicks
\di psql_*
\d psql_posts
\d+ psql_ranges
\d psql_by_likes
\dn
\d nothing_*
SELECT version(), current_database();
BEGIN;
DELETE FROM psql_ranges;
ROLLBACK;
