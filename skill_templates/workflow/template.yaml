purpose: carrying one job through from start to finish, as ordered steps
prefer: quick.?start|tutorial|get(ting)? started|walkthrough|\bstep\b
in_order: true
