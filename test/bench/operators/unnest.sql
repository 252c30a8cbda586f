-- UNNEST: a row for each part of a bid's URL.
-- weir
SELECT auction, part FROM bid, UNNEST(string_to_array(url, '/')) AS u(part) WHERE part <> ''
-- duckdb
SELECT auction, part FROM (SELECT auction, UNNEST(string_split(url, '/')) AS part FROM bid) WHERE part <> ''
