-- Its last digits depend on the order of the rows, so it is rounded.
-- weir
SELECT TUMBLE(INTERVAL '10' SECOND).start AS window_start, channel, round(STDDEV(price) / 1000) AS spread, BOOL_OR(price < 1000) AS cheap FROM bid GROUP BY ALL
-- duckdb
SELECT time_bucket(INTERVAL 10 SECOND, ts) AS window_start, channel, round(STDDEV(price) / 1000) AS spread, BOOL_OR(price < 1000) AS cheap FROM bid GROUP BY ALL
