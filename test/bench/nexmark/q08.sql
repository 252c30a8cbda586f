-- New users: people who open an auction in the ten seconds in which they join.
-- weir
SELECT p.id, p.name, p.w.start AS window_start
FROM (SELECT DISTINCT id, name, TUMBLE(INTERVAL '10' SECOND) AS w FROM person) p
JOIN (SELECT DISTINCT seller, TUMBLE(INTERVAL '10' SECOND) AS w FROM auction) a ON p.id = a.seller AND p.w = a.w
-- flink
SELECT p.id, p.name, p.window_start
FROM (SELECT id, name, window_start, window_end FROM TUMBLE(TABLE person, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY id, name, window_start, window_end) p
JOIN (SELECT seller, window_start, window_end FROM TUMBLE(TABLE auction, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY seller, window_start, window_end) a
ON p.id = a.seller AND p.window_start = a.window_start AND p.window_end = a.window_end
-- duckdb
SELECT p.id, p.name, p.w AS window_start
FROM (SELECT DISTINCT id, name, time_bucket(INTERVAL 10 SECOND, ts) AS w FROM person) p
JOIN (SELECT DISTINCT seller, time_bucket(INTERVAL 10 SECOND, ts) AS w FROM auction) a ON p.id = a.seller AND p.w = a.w
