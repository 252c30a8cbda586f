-- Two streams: ads that were shown, and clicks on them. Rows may come up to a second out of order.

CREATE TABLE ad_impressions (
  impression_id   VARCHAR,
  ad_id           BIGINT,
  campaign_id     BIGINT,
  user_id         VARCHAR,
  impression_time TIMESTAMP NOT NULL,
  WATERMARK FOR impression_time AS impression_time - INTERVAL '1' SECOND
) WITH ('connector' = 'grpc', 'key' = 'impression_id', 'partitions' = '12', 'retention' = '30 seconds');

CREATE TABLE ad_clicks (
  click_id      VARCHAR,
  impression_id VARCHAR,
  ad_id         BIGINT,
  click_time    TIMESTAMP NOT NULL,
  WATERMARK FOR click_time AS click_time - INTERVAL '1' SECOND
) WITH ('connector' = 'grpc', 'key' = 'impression_id', 'partitions' = '12', 'retention' = '30 seconds');

-- A tumbling window: each campaign's impressions, two seconds at a time.

CREATE STREAMING TABLE tumble_impressions WITH ('connector' = 'grpc', 'retention' = '5 minutes') AS
SELECT TUMBLE(INTERVAL '2' SECOND) AS time_window, campaign_id, COUNT(*) AS impressions
FROM ad_impressions
GROUP BY time_window, campaign_id;

-- A hopping window: every two seconds, how many users saw each ad in the last ten.

CREATE STREAMING TABLE hop_users WITH ('connector' = 'grpc', 'retention' = '5 minutes') AS
SELECT HOP(INTERVAL '2' SECOND, INTERVAL '10' SECOND) AS time_window, ad_id, COUNT(DISTINCT user_id) AS users
FROM ad_impressions
GROUP BY time_window, ad_id;

-- A session window: a user's visit, which ends after two seconds with no impression.

CREATE STREAMING TABLE session_visits WITH ('connector' = 'grpc', 'retention' = '5 minutes') AS
SELECT SESSION(INTERVAL '2' SECOND) AS time_window, user_id, COUNT(*) AS impressions
FROM ad_impressions
GROUP BY time_window, user_id;

-- A window join: each ad's impressions beside its clicks.

CREATE STREAMING TABLE join_clicks WITH ('connector' = 'grpc', 'retention' = '5 minutes') AS
SELECT shown.time_window, shown.ad_id, shown.impressions, COALESCE(clicked.clicks, 0) AS clicks
FROM (
  SELECT TUMBLE(INTERVAL '2' SECOND) AS time_window, ad_id, COUNT(*) AS impressions
  FROM ad_impressions
  GROUP BY time_window, ad_id
) shown
LEFT JOIN (
  SELECT TUMBLE(INTERVAL '2' SECOND) AS time_window, ad_id, COUNT(*) AS clicks
  FROM ad_clicks
  GROUP BY time_window, ad_id
) clicked
ON shown.time_window = clicked.time_window AND shown.ad_id = clicked.ad_id;
