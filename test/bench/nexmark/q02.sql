-- Selection: the bids for some auctions.
-- all
SELECT auction, price FROM bid WHERE MOD(auction, 123) = 0
