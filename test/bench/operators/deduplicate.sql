-- Nearly every row is its key's first.
-- weir, duckdb
SELECT impression_id, ad_id, impression_time FROM ad_impressions QUALIFY ROW_NUMBER() OVER (PARTITION BY impression_id ORDER BY impression_time) = 1
