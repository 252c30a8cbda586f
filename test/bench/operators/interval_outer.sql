-- Impressions with their clicks.
-- weir, duckdb
SELECT i.impression_id, i.user_id, c.click_id FROM ad_impressions i LEFT JOIN ad_clicks c
ON i.impression_id = c.impression_id AND c.click_time BETWEEN i.impression_time AND i.impression_time + INTERVAL '10' SECOND
