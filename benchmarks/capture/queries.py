"""Decision-support queries over the warehouse. Each has a title, its key and its text."""

_NET = "l.copies * l.price * (1 - l.rebate)"

# fmt: off
QUERIES = [
    ("Summary of nearly every line", "carrier returned", f"""
        SELECT carrier, returned, count(*), sum(copies) AS copies, sum(copies * price) AS gross,
            sum({_NET}) AS net, avg(price) AS price, avg(rebate) AS rebate, max(sent) AS last
        FROM lines l WHERE sent < DATE '2026-06-01' GROUP BY 1, 2"""),
    ("Cheapest printer, correlated", "book printer", """
        SELECT k.book, k.printer, b.title, p.name, k.cost
        FROM books b JOIN stock k ON k.book = b.id JOIN printers p ON p.id = k.printer
        WHERE b.genre = 3 AND b.pages > 400 AND k.cost = (
            SELECT min(o.cost) FROM stock o JOIN printers q ON q.id = o.printer
            WHERE o.book = b.id AND q.rating > 20)"""),
    ("Largest open sales, top 20", "id", f"""
        SELECT s.id, s.day, sum({_NET}) AS net
        FROM shops h JOIN sales s ON s.shop = h.id JOIN lines l ON l.sale = s.id
        WHERE h.kind = 'campus' AND s.day < DATE '2023-05-01' AND l.sent >= DATE '2023-05-01'
        GROUP BY 1, 2 ORDER BY net DESC, s.id LIMIT 20"""),
    ("Late sales, EXISTS", "urgency", """
        SELECT urgency, count(*) AS late FROM sales s
        WHERE day BETWEEN DATE '2022-01-01' AND DATE '2022-03-31'
            AND EXISTS (SELECT 1 FROM lines l WHERE l.sale = s.id AND l.sent > l.promised)
        GROUP BY 1"""),
    ("Home trade, six tables", "name", f"""
        SELECT c.name, sum({_NET}) AS net
        FROM lines l JOIN sales s ON s.id = l.sale JOIN shops h ON h.id = s.shop
            JOIN printers p ON p.id = l.printer AND p.country = h.country
            JOIN countries c ON c.id = p.country JOIN zones z ON z.id = c.zone
        WHERE z.name = 'zone 2' AND s.day BETWEEN DATE '2024-01-01' AND DATE '2024-12-31'
        GROUP BY 1"""),
    ("One filtered total", "", """
        SELECT sum(copies * price * rebate) AS given FROM lines
        WHERE sent BETWEEN DATE '2021-01-01' AND DATE '2021-12-31' AND rebate > 0.06
            AND copies > 25"""),
    ("Trade between two countries", "origin goal y", f"""
        SELECT a.name AS origin, b.name AS goal, extract(year FROM l.sent) AS y, sum({_NET}) AS net
        FROM lines l JOIN printers p ON p.id = l.printer JOIN sales s ON s.id = l.sale
            JOIN shops h ON h.id = s.shop JOIN countries a ON a.id = p.country
            JOIN countries b ON b.id = h.country
        WHERE a.id IN (4, 9) AND b.id IN (4, 9) AND a.id <> b.id GROUP BY 1, 2, 3"""),
    ("Share of a genre, derived table", "y", f"""
        SELECT y, sum(CASE WHEN country = 7 THEN net ELSE 0 END) / sum(net) AS share FROM (
            SELECT extract(year FROM s.day) AS y, {_NET} AS net, p.country
            FROM books b JOIN lines l ON l.book = b.id JOIN printers p ON p.id = l.printer
                JOIN sales s ON s.id = l.sale JOIN shops h ON h.id = s.shop
                JOIN countries c ON c.id = h.country
            WHERE b.genre = 11 AND c.zone = 1) AS sold GROUP BY y"""),
    ("Margin by country and year", "name y", f"""
        SELECT c.name, extract(year FROM s.day) AS y, sum({_NET} - k.cost * l.copies) AS margin
        FROM lines l JOIN stock k USING (book, printer) JOIN books b ON b.id = l.book
            JOIN sales s ON s.id = l.sale JOIN printers p ON p.id = l.printer
            JOIN countries c ON c.id = p.country
        WHERE b.title LIKE 'title a%' GROUP BY 1, 2"""),
    ("Shops that return most, top 50", "id", f"""
        SELECT h.id, h.name, h.credit, c.name AS country, sum({_NET}) AS lost
        FROM shops h JOIN sales s ON s.shop = h.id JOIN lines l ON l.sale = s.id
            JOIN countries c ON c.id = h.country
        WHERE l.returned AND s.day BETWEEN DATE '2025-04-01' AND DATE '2025-06-30'
        GROUP BY 1, 2, 3, 4 ORDER BY lost DESC, h.id LIMIT 50"""),
    ("Stock above the mean, in HAVING", "book", """
        SELECT book, sum(copies * cost) AS worth FROM stock JOIN printers p ON p.id = printer
        WHERE p.country < 2 GROUP BY book HAVING sum(copies * cost) > (
            SELECT avg(copies * cost) FROM stock JOIN printers q ON q.id = printer
            WHERE q.country < 2)"""),
    ("Carriers' delays", "carrier", """
        SELECT carrier, count(*) FILTER (WHERE urgency < 2) AS urgent, count(*) AS late
        FROM sales s JOIN lines l ON l.sale = s.id
        WHERE carrier IN (1, 5) AND sent > promised + 20 AND sent >= DATE '2025-01-01'
        GROUP BY 1"""),
    ("Histogram over an outer join", "n", """
        SELECT n, count(*) AS shops FROM (
            SELECT h.id, count(s.id) AS n
            FROM shops h LEFT JOIN sales s ON s.shop = h.id AND s.note NOT LIKE '%ab%cd%'
            GROUP BY h.id) AS counted GROUP BY n"""),
    ("A month's share of thick books", "", f"""
        SELECT sum({_NET}) FILTER (WHERE b.pages > 450) / sum({_NET}) AS share
        FROM lines l JOIN books b ON b.id = l.book
        WHERE l.sent BETWEEN DATE '2024-09-01' AND DATE '2024-09-30'"""),
    ("Best printer, a CTE read twice", "id", f"""
        WITH earned AS (
            SELECT printer, sum({_NET}) AS net FROM lines l
            WHERE sent BETWEEN DATE '2023-01-01' AND DATE '2023-03-31' GROUP BY 1)
        SELECT p.id, p.name, net FROM printers p JOIN earned ON printer = p.id
        WHERE net = (SELECT max(net) FROM earned)"""),
    ("Choice of printers, NOT IN", "imprint genre", """
        SELECT imprint, genre, count(DISTINCT printer) AS printers
        FROM stock JOIN books b ON b.id = book
        WHERE pages < 130 AND printer NOT IN (SELECT id FROM printers WHERE rating < 3)
        GROUP BY 1, 2"""),
    ("Small lines, correlated mean", "", """
        SELECT sum(l.copies * l.price) AS gross FROM books b JOIN lines l ON l.book = b.id
        WHERE b.imprint = 5 AND b.genre = 8
            AND 4 * l.copies < (SELECT avg(o.copies) FROM lines o WHERE o.book = b.id)"""),
    ("Huge sales, IN over groups", "id", """
        SELECT s.id, h.name, sum(l.copies) AS copies
        FROM sales s JOIN shops h ON h.id = s.shop JOIN lines l ON l.sale = s.id
        WHERE s.id IN (SELECT sale FROM lines GROUP BY sale HAVING sum(copies) > 290)
        GROUP BY 1, 2"""),
    ("A total under three ORs", "", f"""
        SELECT sum({_NET}) AS net FROM lines l JOIN books b ON b.id = l.book
        WHERE l.carrier = 2 AND (b.imprint = 1 AND l.copies < 10 AND b.pages < 200
            OR b.imprint = 2 AND l.copies > 40 OR b.genre = 6 AND l.rebate = 0)"""),
    ("Overstock, nested subqueries", "id", """
        SELECT id, name FROM printers WHERE country = 12 AND id IN (
            SELECT printer FROM stock k WHERE book IN (SELECT id FROM books WHERE genre = 20)
                AND copies > (SELECT sum(copies) FROM lines l
                    WHERE l.book = k.book AND l.printer = k.printer
                        AND sent > DATE '2025-01-01'))"""),
    ("Sole latecomer, NOT EXISTS", "name", """
        SELECT p.name, count(*) AS sales FROM printers p JOIN lines l ON l.printer = p.id
        WHERE p.country = 3 AND l.sent > l.promised
            AND EXISTS (SELECT 1 FROM lines o WHERE o.sale = l.sale AND o.n <> l.n)
            AND NOT EXISTS (
                SELECT 1 FROM lines o WHERE o.sale = l.sale AND o.n <> l.n AND o.sent > o.promised)
        GROUP BY 1"""),
    ("Idle shops with credit", "country", """
        SELECT country, count(*) AS shops, sum(credit) AS credit FROM shops h
        WHERE country < 7 AND credit > (SELECT avg(credit) FROM shops WHERE country < 7)
            AND NOT EXISTS (SELECT 1 FROM sales s WHERE s.shop = h.id)
        GROUP BY 1"""),
]
# fmt: on
