;; Keeping a large set or object in order takes quadratic time. So while a
;; comprehension or a rule fills one, elements go on the end, and $settle sorts
;; them before anything reads it.

(global $unsorted i32 (i32.const 0x400))

;; Adds a member to a set, with $value 0, or a pair to an object.
(func $gather (param $v i32) (param $key i32) (param $value i32)
  (local $at i32)
  (if (i32.eq (call $item_count (local.get $v)) (i32.load offset=12 (local.get $v)))
    (then
      ;; Dropping repeats may make room. If it makes little, let $gap grow.
      (call $settle (local.get $v))
      (if (i32.gt_u (i32.shl (call $item_count (local.get $v)) (i32.const 1)) (i32.load offset=12 (local.get $v)))
        (then (i32.store offset=12 (local.get $v) (call $item_count (local.get $v)))))))
  (if (i32.lt_u (i32.load offset=4 (local.get $v)) (i32.const 32))
    (then
      (if (local.get $value)
        (then (call $insert (local.get $v) (local.get $key) (local.get $value)))
        (else (call $add (local.get $v) (local.get $key))))
      (return)))
  (i32.store (local.get $v) (i32.or (i32.load (local.get $v)) (global.get $unsorted)))
  (local.set $at (call $gap (local.get $v) (call $item_count (local.get $v))))
  (i32.store (local.get $at) (local.get $key))
  (if (local.get $value) (then (i32.store offset=4 (local.get $at) (local.get $value)))))

(func $settle (param $v i32)
  (local $scratch i32)
  (if (i32.eqz (i32.and (i32.load (local.get $v)) (global.get $unsorted))) (then (return)))
  (i32.store (local.get $v) (i32.xor (i32.load (local.get $v)) (global.get $unsorted)))
  (local.set $scratch (call $alloc (i32.shl (call $item_count (local.get $v)) (i32.const 2))))
  (i32.store offset=4 (local.get $v) (call $sort
    (i32.load offset=8 (local.get $v)) (i32.load offset=4 (local.get $v)) (call $width (local.get $v)) (local.get $scratch)))
  (i32.store (global.get $at_next) (local.get $scratch)))

;; A merge sort of $n elements of $width bytes. Of equal ones it keeps the
;; first, and it returns how many are left.
(func $sort (param $at i32) (param $n i32) (param $width i32) (param $scratch i32) (result i32)
  (local $half i32) (local $a i32) (local $a_end i32) (local $b i32) (local $b_end i32)
  (local $out i32) (local $from i32) (local $order i32)
  (if (i32.lt_u (local.get $n) (i32.const 2)) (then (return (local.get $n))))
  (local.set $half (i32.shr_u (local.get $n) (i32.const 1)))
  (local.set $a (local.get $at))
  (local.set $b (i32.add (local.get $at) (i32.mul (local.get $half) (local.get $width))))
  (local.set $a_end (i32.add (local.get $a) (i32.mul (local.get $width)
    (call $sort (local.get $a) (local.get $half) (local.get $width) (local.get $scratch)))))
  (local.set $b_end (i32.add (local.get $b) (i32.mul (local.get $width)
    (call $sort (local.get $b) (i32.sub (local.get $n) (local.get $half)) (local.get $width) (local.get $scratch)))))
  (local.set $out (local.get $scratch))
  (loop $next
    (local.set $order (if (result i32) (i32.or (i32.eq (local.get $a) (local.get $a_end)) (i32.eq (local.get $b) (local.get $b_end)))
      (then (select (i32.const 1) (i32.const -1) (i32.eq (local.get $a) (local.get $a_end))))
      (else (call $compare (i32.load (local.get $a)) (i32.load (local.get $b))))))
    (local.set $from (select (local.get $a) (local.get $b) (i32.le_s (local.get $order) (i32.const 0))))
    (i32.store (local.get $out) (i32.load (local.get $from)))
    (if (i32.eq (local.get $width) (i32.const 8))
      (then (i32.store offset=4 (local.get $out) (if (result i32) (local.get $order)
        (then (i32.load offset=4 (local.get $from)))
        (else (call $once (i32.load offset=4 (local.get $a)) (i32.load offset=4 (local.get $b))))))))
    (local.set $out (i32.add (local.get $out) (local.get $width)))
    (if (i32.le_s (local.get $order) (i32.const 0)) (then (local.set $a (i32.add (local.get $a) (local.get $width)))))
    (if (i32.ge_s (local.get $order) (i32.const 0)) (then (local.set $b (i32.add (local.get $b) (local.get $width)))))
    (br_if $next (i32.or (i32.ne (local.get $a) (local.get $a_end)) (i32.ne (local.get $b) (local.get $b_end)))))
  (memory.copy (local.get $at) (local.get $scratch) (i32.sub (local.get $out) (local.get $scratch)))
  (i32.div_u (i32.sub (local.get $out) (local.get $scratch)) (local.get $width)))
