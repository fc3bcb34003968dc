0 2 |user 7 blue green blue |item size:-1.45 |item kind:7
2 2 |user blue a_longer_name blue |item size:0.98 |url:2 x y:0
1 0.5 t2|user 7 |item size:-0.01 |url:2 x y:0
2 2 |user red red a_longer_name |item size:2.19 |item kind:red
0 |user green |item size:-0.58 |item kind:green
|user a_longer_name green a_longer_name blue |item size:1.31 
1 2 |user 7 7 7 7 |item size:0.42 
0 |user a_longer_name green |item size:-0.79 |item kind:a_longer_name
1 't8 |user red |item size:-0.51 
2 0.5 t9|user blue 7 blue |item size:1.08 |url:2 x y:0
0 |user blue blue green |item size:-0.74 |url:2 x y:0
0 2 |user 7 |item size:-0.38 |item kind:7
2 |user red |item size:0.1 
0 |user a_longer_name blue blue green |item size:-2.04 |item kind:a_longer_name
2 |user blue 7 a_longer_name |item size:1.54 | :1.5 :-1 plain

0 2 |user blue |item size:-0.89 |url:2 x y:0
|user red green |item size:-0.27 | :1.5 :-1 plain
2 |user a_longer_name red red 7 |item size:-0.93 
2 |user red |item size:0.71 |item kind:red
2 |user green |item size:1.74 
2 't20 |user red |item size:1.56 |url:2 x y:0
0 |user a_longer_name |item size:-0.29 |item kind:a_longer_name
1 2 |user a_longer_name |item size:0.35 | :1.5 :-1 plain
2 't23 |user red blue red red |item size:0.16 |url:2 x y:0
1 |user green 7 a_longer_name |item size:0.53 
0 2 |user a_longer_name green |item size:-0.3 
2 2 |user 7 red 7 a_longer_name |item size:1.58 |item kind:7
|user red 7 blue |item size:-1.58 | :1.5 :-1 plain
2 't28 |user blue |item size:1.12 | :1.5 :-1 plain
2 0.5 t29|user 7 blue a_longer_name |item size:1.27 |url:2 x y:0
