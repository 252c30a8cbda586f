-- The channels of each bidder, in order.
-- weir
SELECT TUMBLE(INTERVAL '10' SECOND).start AS window_start, bidder, STRING_AGG(channel, ',' ORDER BY ts, channel) AS channels FROM bid GROUP BY ALL
-- duckdb
SELECT time_bucket(INTERVAL 10 SECOND, ts) AS window_start, bidder, STRING_AGG(channel, ',' ORDER BY ts, channel) AS channels FROM bid GROUP BY ALL
