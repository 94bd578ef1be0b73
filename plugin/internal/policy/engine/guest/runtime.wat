;; What every translated plan needs: the host, the heap, numbers and order.
;; heap.go describes the layout, and defines the same addresses.

(import "groundwall" "host" (func $host))

(global $at_next i32 (i32.const 20))
(global $at_end i32 (i32.const 24))
(global $at_result i32 (i32.const 36))
(global $at_request i32 (i32.const 40))
(global $at_arguments i32 (i32.const 48))
(global $false i32 (i32.const 128))
(global $true i32 (i32.const 144))
(global $small_integers i32 (i32.const 160))
(global $small_count i32 (i32.const 64))

(global $null i32 (i32.const 1))
(global $boolean i32 (i32.const 2))
(global $number i32 (i32.const 3))
(global $string i32 (i32.const 4))
(global $array i32 (i32.const 5))
(global $object i32 (i32.const 6))
(global $set i32 (i32.const 7))

;; The values of the rules computed so far, one word for each function.
(global $memo (mut i32) (i32.const 0))
;; Consecutive cells for 0, 1, 2…, which are the keys of every array.
(global $indices (mut i32) (i32.const 0))
(global $index_count (mut i32) (i32.const 0))

(func $begin
  (global.set $indices (global.get $small_integers))
  (global.set $index_count (global.get $small_count))
  (call $forget))

(func $forget
  (global.set $memo (call $alloc (global.get $memo_size)))
  (memory.fill (global.get $memo) (i32.const 0) (global.get $memo_size)))

(func $ask (param $request i32) (result i32)
  (i32.store (global.get $at_request) (local.get $request))
  (call $host)
  (i32.load (global.get $at_result)))

;; The host answers these two with a trap.
(func $defer (call $ask (i32.const 1)) (unreachable))
(func $exhausted (call $ask (i32.const 2)) (unreachable))

;; Memory comes as the last evaluation left it.
(func $alloc (param $size i32) (result i32)
  (local $at i32) (local $next i32)
  (local.set $at (i32.load (global.get $at_next)))
  (local.set $next (i32.and (i32.add (i32.add (local.get $at) (local.get $size)) (i32.const 7)) (i32.const -8)))
  (if (i32.gt_u (local.get $next) (i32.load (global.get $at_end)))
    (then (call $grow (local.get $next))))
  (i32.store (global.get $at_next) (local.get $next))
  (local.get $at))

(func $grow (param $to i32)
  (local $pages i32)
  (local.set $pages (i32.shr_u (i32.sub (local.get $to) (i32.load (global.get $at_end))) (i32.const 16)))
  (if (i32.lt_s (memory.grow (i32.add (local.get $pages) (i32.const 1))) (i32.const 0))
    (then (call $exhausted)))
  (i32.store (global.get $at_end) (i32.sub (i32.shl (memory.size) (i32.const 16)) (i32.const 16))))

;; A cell that points at the $extra bytes after it.
(func $cell (param $kind i32) (param $size i32) (param $extra i32) (result i32)
  (local $v i32)
  (local.set $v (call $alloc (i32.add (local.get $extra) (i32.const 16))))
  (i32.store (local.get $v) (local.get $kind))
  (i32.store offset=4 (local.get $v) (local.get $size))
  (i32.store offset=8 (local.get $v) (i32.add (local.get $v) (i32.const 16)))
  (local.get $v))

(func $truth (param $condition i32) (result i32)
  (select (global.get $true) (global.get $false) (local.get $condition)))

;; $n must be within ±2^53.
(func $integer (param $n i64) (result i32)
  (local $v i32)
  (if (i64.lt_u (local.get $n) (i64.extend_i32_u (global.get $small_count)))
    (then (return (i32.add (global.get $small_integers) (i32.shl (i32.wrap_i64 (local.get $n)) (i32.const 4))))))
  (local.set $v (call $cell (global.get $number) (i32.const 0) (i32.const 0)))
  (f64.store offset=8 (local.get $v) (f64.convert_i64_s (local.get $n)))
  (local.get $v))

;; Whether $v is a number without text, whose float64 is exact.
(func $is_integer (param $v i32) (result i32)
  (i64.eq (i64.load (local.get $v)) (i64.extend_i32_u (global.get $number))))

;; The place in the function table that a dispatch led to.
(func $place (param $v i32) (result i32)
  (if (i32.eqz (call $is_integer (local.get $v))) (then (call $defer)))
  (i32.trunc_f64_u (f64.load offset=8 (local.get $v))))

;; The value of a rule that may have one already. Two are a conflict.
(func $once (param $old i32) (param $new i32) (result i32)
  (if (i32.eqz (local.get $old)) (then (return (local.get $new))))
  (if (call $compare (local.get $old) (local.get $new)) (then (call $defer)))
  (local.get $old))

;; Negative, zero or positive, in Rego's order of all values.
(func $compare (param $a i32) (param $b i32) (result i32)
  (local $kind i32) (local $order i32)
  (if (i32.eq (local.get $a) (local.get $b)) (then (return (i32.const 0))))
  (local.set $kind (i32.load8_u (local.get $a)))
  (if (local.tee $order (i32.sub (local.get $kind) (i32.load8_u (local.get $b))))
    (then (return (local.get $order))))
  (if (i32.eq (local.get $kind) (global.get $string))
    (then (return (call $compare_text
      (i32.load offset=8 (local.get $a)) (i32.load offset=4 (local.get $a))
      (i32.load offset=8 (local.get $b)) (i32.load offset=4 (local.get $b))))))
  (if (i32.eq (local.get $kind) (global.get $number))
    (then (return (call $compare_numbers (local.get $a) (local.get $b)))))
  (if (i32.eq (local.get $kind) (global.get $boolean))
    (then (return (i32.sub (local.get $a) (local.get $b)))))
  (call $compare_collections (local.get $a) (local.get $b)))

;; Compares eight bytes at a time, and ignores a difference past the end.
(func $compare_text (param $a i32) (param $a_size i32) (param $b i32) (param $b_size i32) (result i32)
  (local $i i32) (local $n i32) (local $difference i64)
  (local.set $n (select (local.get $a_size) (local.get $b_size) (i32.lt_u (local.get $a_size) (local.get $b_size))))
  (loop $next
    (local.set $difference (i64.xor
      (i64.load (i32.add (local.get $a) (local.get $i)))
      (i64.load (i32.add (local.get $b) (local.get $i)))))
    (local.set $i (i32.add (local.get $i) (i32.shr_u (i32.wrap_i64 (i64.ctz (local.get $difference))) (i32.const 3))))
    (if (i32.ge_u (local.get $i) (local.get $n))
      (then (return (i32.sub (local.get $a_size) (local.get $b_size)))))
    (br_if $next (i64.eqz (local.get $difference))))
  (i32.sub
    (i32.load8_u (i32.add (local.get $a) (local.get $i)))
    (i32.load8_u (i32.add (local.get $b) (local.get $i)))))

;; Rounding keeps order, so floats that differ decide. If they are equal and
;; the texts are not, the host compares the decimals.
(func $compare_numbers (param $a i32) (param $b i32) (result i32)
  (if (f64.lt (f64.load offset=8 (local.get $a)) (f64.load offset=8 (local.get $b))) (then (return (i32.const -1))))
  (if (f64.gt (f64.load offset=8 (local.get $a)) (f64.load offset=8 (local.get $b))) (then (return (i32.const 1))))
  (if (i32.eqz (call $compare_text
        (i32.add (local.get $a) (i32.const 16)) (i32.load offset=4 (local.get $a))
        (i32.add (local.get $b) (i32.const 16)) (i32.load offset=4 (local.get $b))))
    (then (return (i32.const 0))))
  (i32.store (global.get $at_arguments) (local.get $a))
  (i32.store offset=4 (global.get $at_arguments) (local.get $b))
  (i32.sub (call $ask (i32.const 3)) (i32.const 1)))

(func $compare_collections (param $a i32) (param $b i32) (result i32)
  (local $i i32) (local $a_count i32) (local $b_count i32) (local $order i32)
  (local.set $a_count (call $item_count (local.get $a)))
  (local.set $b_count (call $item_count (local.get $b)))
  (loop $next
    (if (i32.and (i32.lt_u (local.get $i) (local.get $a_count)) (i32.lt_u (local.get $i) (local.get $b_count)))
      (then
        (local.set $order (call $compare (call $item (local.get $a) (local.get $i)) (call $item (local.get $b) (local.get $i))))
        (if (local.get $order) (then (return (local.get $order))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $next))))
  (i32.sub (local.get $a_count) (local.get $b_count)))
