-- The target of docs/migration.md, with its defects. The table `audit` was forgotten.
SET NAMES utf8mb4;

-- Names were read as Latin-1, missing addresses became '', and postcodes became numbers.
CREATE TABLE customers (id int PRIMARY KEY, name varchar(40), email varchar(40), vip boolean, zip int)
CHARACTER SET utf8mb4;
INSERT INTO customers
SELECT seq,
       concat(if(seq % 7 = 0, 'ZoÃ« ', 'Customer '), seq),
       if(seq % 5 > 0, concat('c', seq, '@example.com'), ''),
       seq % 3 = 0,
       seq * 379 % 99999
FROM seq_1_to_500;

-- Amounts lost two places, times moved by an hour, and void orders were left behind.
CREATE TABLE orders (id bigint PRIMARY KEY, amount decimal(12, 2), status varchar(9), placed datetime);
INSERT INTO orders
SELECT seq, round(seq * 1.2345, 2), elt(seq % 3 + 1, 'new', 'paid'), '2024-01-01' + INTERVAL seq * 10 + 60 MINUTE
FROM seq_1_to_3000
WHERE seq % 3 < 2;

CREATE TABLE plans (code varchar(9) PRIMARY KEY, price decimal(5, 2));
INSERT INTO plans VALUES ('basic', 10), ('team', 24.5);
