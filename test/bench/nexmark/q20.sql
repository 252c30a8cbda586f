-- Each bid of one category, with its auction.
-- weir, duckdb
SELECT b.auction, b.bidder, b.price, b.channel, b.url, b.ts AS ts, b.extra,
  a.item, a.description, a.reserve, a.ts AS opened, a.expires, a.seller, a.category, a.extra AS auction_extra
FROM bid b JOIN auction a ON b.auction = a.id WHERE a.category = 10
-- flink
SELECT b.auction, b.bidder, b.price, b.channel, b.url, CAST(b.ts AS TIMESTAMP(3)) AS ts, b.extra,
  a.item, a.description, a.reserve, CAST(a.ts AS TIMESTAMP(3)) AS opened, a.expires, a.seller, a.category, a.extra AS auction_extra
FROM bid b JOIN auction a ON b.auction = a.id WHERE a.category = 10
