-1.85 2 |user 7 blue green blue |item size:-1.45 |item kind:7
0.58 2 |user blue a_longer_name blue |item size:0.98 |url:2 x y:0
-0.41 0.5 t2|user 7 |item size:-0.01 |url:2 x y:0
3.79 2 |user red red a_longer_name |item size:2.19 |item kind:red
-0.98 |user green |item size:-0.58 |item kind:green
|user a_longer_name green a_longer_name blue |item size:1.31 
0.02 2 |user 7 7 7 7 |item size:0.42 
-1.19 |user a_longer_name green |item size:-0.79 |item kind:a_longer_name
0.09 't8 |user red |item size:-0.51 
0.68 0.5 t9|user blue 7 blue |item size:1.08 |url:2 x y:0
-1.14 |user blue blue green |item size:-0.74 |url:2 x y:0
-0.78 2 |user 7 |item size:-0.38 |item kind:7
0.7 |user red |item size:0.1 
-2.44 |user a_longer_name blue blue green |item size:-2.04 |item kind:a_longer_name
1.14 |user blue 7 a_longer_name |item size:1.54 | :1.5 :-1 plain

-1.29 2 |user blue |item size:-0.89 |url:2 x y:0
|user red green |item size:-0.27 | :1.5 :-1 plain
0.67 |user a_longer_name red red 7 |item size:-0.93 
1.31 |user red |item size:0.71 |item kind:red
1.34 |user green |item size:1.74 
2.16 't20 |user red |item size:1.56 |url:2 x y:0
-0.69 |user a_longer_name |item size:-0.29 |item kind:a_longer_name
-0.05 2 |user a_longer_name |item size:0.35 | :1.5 :-1 plain
2.76 't23 |user red blue red red |item size:0.16 |url:2 x y:0
0.13 |user green 7 a_longer_name |item size:0.53 
-0.7 2 |user a_longer_name green |item size:-0.3 
2.18 2 |user 7 red 7 a_longer_name |item size:1.58 |item kind:7
|user red 7 blue |item size:-1.58 | :1.5 :-1 plain
0.72 't28 |user blue |item size:1.12 | :1.5 :-1 plain
0.87 0.5 t29|user 7 blue a_longer_name |item size:1.27 |url:2 x y:0
