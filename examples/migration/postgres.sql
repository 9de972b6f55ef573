-- The source of docs/migration.md.
CREATE TABLE customers (id int PRIMARY KEY, name text, email text, vip boolean, zip text);
INSERT INTO customers
SELECT n,
       CASE WHEN n % 7 = 0 THEN 'Zoë ' ELSE 'Customer ' END || n,
       CASE WHEN n % 5 > 0 THEN 'c' || n || '@example.com' END,
       n % 3 = 0,
       lpad((n * 379 % 99999)::text, 5, '0')
FROM generate_series(1, 500) n;

CREATE TABLE orders (id bigint PRIMARY KEY, amount numeric(12, 4), status text, placed timestamp);
INSERT INTO orders
SELECT n, n * 1.2345, (ARRAY['new', 'paid', 'void'])[n % 3 + 1], timestamp '2024-01-01' + n * interval '10 min'
FROM generate_series(1, 3000) n;

CREATE TABLE plans (code text PRIMARY KEY, price numeric);
INSERT INTO plans VALUES ('basic', 10), ('team', 24.5);

CREATE TABLE audit (day date, note text);
INSERT INTO audit VALUES ('2024-01-01', 'opened');
