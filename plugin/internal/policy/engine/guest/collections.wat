;; Arrays, objects and sets. Each is a vector of items; an object has two items
;; for a pair. Objects and sets are sorted.

;; Flags, as they lie in a cell's first word. Only an open collection may be
;; added to: one that this evaluation is still building.
(global $open i32 (i32.const 0x100))
(global $stored i32 (i32.const 0x200))

(func $collection (param $kind i32) (param $room i32) (result i32)
  (local $v i32)
  (local.set $v (call $cell (i32.or (local.get $kind) (global.get $open)) (i32.const 0) (i32.shl (local.get $room) (i32.const 2))))
  (i32.store offset=12 (local.get $v) (local.get $room))
  (local.get $v))

(func $item_count (param $v i32) (result i32)
  (i32.shl (i32.load offset=4 (local.get $v)) (i32.eq (i32.load8_u (local.get $v)) (global.get $object))))

;; The bytes of one element.
(func $width (param $v i32) (result i32)
  (select (i32.const 8) (i32.const 4) (i32.eq (i32.load8_u (local.get $v)) (global.get $object))))

(func $item (param $v i32) (param $i i32) (result i32)
  (i32.load (i32.add (i32.load offset=8 (local.get $v)) (i32.shl (local.get $i) (i32.const 2)))))

;; The index of $key's item in an object or a set. If it is absent, the
;; complement of the index that it would have.
(func $find (param $v i32) (param $key i32) (result i32)
  (local $low i32) (local $high i32) (local $middle i32) (local $pairs i32) (local $i i32) (local $order i32)
  (local.set $pairs (i32.eq (i32.load8_u (local.get $v)) (global.get $object)))
  (local.set $high (i32.load offset=4 (local.get $v)))
  (loop $next
    (if (i32.lt_u (local.get $low) (local.get $high))
      (then
        (local.set $middle (i32.shr_u (i32.add (local.get $low) (local.get $high)) (i32.const 1)))
        (local.set $i (i32.shl (local.get $middle) (local.get $pairs)))
        (local.set $order (call $compare (local.get $key)
          (i32.load (i32.add (i32.load offset=8 (local.get $v)) (i32.shl (local.get $i) (i32.const 2))))))
        (if (i32.eqz (local.get $order)) (then (return (local.get $i))))
        (if (i32.lt_s (local.get $order) (i32.const 0))
          (then (local.set $high (local.get $middle)))
          (else (local.set $low (i32.add (local.get $middle) (i32.const 1)))))
        (br $next))))
  (i32.xor (i32.shl (local.get $low) (local.get $pairs)) (i32.const -1)))

;; $v[$key] for an object or a set.
(func $lookup (param $v i32) (param $key i32) (result i32)
  (local $i i32)
  (if (i32.lt_s (local.tee $i (call $find (local.get $v) (local.get $key))) (i32.const 0))
    (then (return (i32.const 0))))
  (call $item (local.get $v) (i32.add (local.get $i) (i32.eq (i32.load8_u (local.get $v)) (global.get $object)))))

;; $v[$key] for any $v. Most are fields of small objects, where going through
;; the prefixes is quicker than halving. A key of another kind has a word there too.
(func $get (param $v i32) (param $key i32) (result i32)
  (local $at i32) (local $end i32) (local $prefix i32)
  (if (i32.and (i32.and (i32.eq (i32.load8_u (local.get $v)) (global.get $object))
                        (i32.eq (i32.load8_u (local.get $key)) (global.get $string)))
               (i32.le_u (i32.load offset=4 (local.get $v)) (i32.const 32)))
    (then
      (local.set $prefix (i32.load offset=12 (local.get $key)))
      (local.set $at (i32.load offset=8 (local.get $v)))
      (local.set $end (i32.add (local.get $at) (i32.shl (i32.load offset=4 (local.get $v)) (i32.const 3))))
      (loop $next
        (if (i32.eq (local.get $at) (local.get $end)) (then (return (i32.const 0))))
        (if (i32.eq (i32.load offset=12 (i32.load (local.get $at))) (local.get $prefix))
          (then (if (i32.eqz (call $compare (local.get $key) (i32.load (local.get $at))))
            (then (return (i32.load offset=4 (local.get $at)))))))
        (local.set $at (i32.add (local.get $at) (i32.const 8)))
        (br $next))))
  (call $index (local.get $v) (local.get $key)))

;; The rest of $get. The interpreter has rules of its own for an index such
;; as 1.0, and for a number where data has its text, or the reverse.
(func $index (param $v i32) (param $key i32) (result i32)
  (local $kind i32) (local $index i64)
  (local.set $kind (i32.load8_u (local.get $v)))
  (if (i32.lt_u (local.get $kind) (global.get $array)) (then (return (i32.const 0))))
  (if (i32.and (i32.load (local.get $v)) (global.get $stored))
    (then (if (i32.eq (i32.load8_u (local.get $key))
                (select (global.get $string) (global.get $number) (i32.eq (local.get $kind) (global.get $array))))
      (then (call $defer)))))
  (if (i32.ne (local.get $kind) (global.get $array))
    (then (return (call $lookup (local.get $v) (local.get $key)))))
  (if (i32.ne (i32.load8_u (local.get $key)) (global.get $number)) (then (return (i32.const 0))))
  (if (i32.eqz (call $is_integer (local.get $key))) (then (call $defer)))
  (local.set $index (i64.trunc_f64_s (f64.load offset=8 (local.get $key))))
  (if (i64.ge_u (local.get $index) (i64.load32_u offset=4 (local.get $v))) (then (return (i32.const 0))))
  (call $item (local.get $v) (i32.wrap_i64 (local.get $index))))

;; Readies $v for $key and $element, and returns how many there are.
(func $scan (param $v i32) (result i32)
  (if (i32.lt_u (i32.load8_u (local.get $v)) (global.get $array)) (then (return (i32.const 0))))
  (if (i32.and (i32.eq (i32.load8_u (local.get $v)) (global.get $array))
               (i32.gt_u (i32.load offset=4 (local.get $v)) (global.get $index_count)))
    (then (call $make_indices (i32.load offset=4 (local.get $v)))))
  (i32.load offset=4 (local.get $v)))

(func $make_indices (param $n i32)
  (local $v i32)
  (if (i32.gt_u (local.get $n) (i32.const 0x4000000)) (then (call $exhausted)))
  (local.set $n (i32.add (local.get $n) (i32.shr_u (local.get $n) (i32.const 2))))
  (global.set $indices (call $alloc (i32.shl (local.get $n) (i32.const 4))))
  (global.set $index_count (local.get $n))
  (loop $next
    (local.set $n (i32.sub (local.get $n) (i32.const 1)))
    (local.set $v (i32.add (global.get $indices) (i32.shl (local.get $n) (i32.const 4))))
    (i64.store (local.get $v) (i64.extend_i32_u (global.get $number)))
    (f64.store offset=8 (local.get $v) (f64.convert_i32_u (local.get $n)))
    (br_if $next (local.get $n))))

(func $key (param $v i32) (param $i i32) (result i32)
  (if (i32.eq (i32.load8_u (local.get $v)) (global.get $array))
    (then (return (i32.add (global.get $indices) (i32.shl (local.get $i) (i32.const 4))))))
  (call $item (local.get $v) (i32.shl (local.get $i) (i32.eq (i32.load8_u (local.get $v)) (global.get $object)))))

(func $element (param $v i32) (param $i i32) (result i32)
  (local $pairs i32)
  (local.set $pairs (i32.eq (i32.load8_u (local.get $v)) (global.get $object)))
  (call $item (local.get $v) (i32.add (i32.shl (local.get $i) (local.get $pairs)) (local.get $pairs))))

;; Makes room for one more element at item $i, and returns its address.
(func $gap (param $v i32) (param $i i32) (result i32)
  (local $count i32) (local $width i32) (local $at i32)
  (local.set $count (call $item_count (local.get $v)))
  (local.set $width (call $width (local.get $v)))
  (if (i32.eq (local.get $count) (i32.load offset=12 (local.get $v)))
    (then
      (i32.store offset=12 (local.get $v) (i32.add (i32.shl (local.get $count) (i32.const 1)) (i32.const 4)))
      (local.set $at (call $alloc (i32.shl (i32.load offset=12 (local.get $v)) (i32.const 2))))
      (memory.copy (local.get $at) (i32.load offset=8 (local.get $v)) (i32.shl (local.get $count) (i32.const 2)))
      (i32.store offset=8 (local.get $v) (local.get $at))))
  (local.set $at (i32.add (i32.load offset=8 (local.get $v)) (i32.shl (local.get $i) (i32.const 2))))
  (if (i32.lt_u (local.get $i) (local.get $count))
    (then (memory.copy (i32.add (local.get $at) (local.get $width)) (local.get $at)
      (i32.shl (i32.sub (local.get $count) (local.get $i)) (i32.const 2)))))
  (i32.store offset=4 (local.get $v) (i32.add (i32.load offset=4 (local.get $v)) (i32.const 1)))
  (local.get $at))

;; Rules with overlapping heads can reach into a finished value, or one of
;; another kind. The interpreter says what that means.
(func $require_open (param $v i32) (param $kind i32)
  (if (i32.ne (i32.load (local.get $v)) (i32.or (local.get $kind) (global.get $open))) (then (call $defer))))

(func $seal (param $v i32) (result i32)
  (if (i32.and (i32.load (local.get $v)) (global.get $open))
    (then (i32.store (local.get $v) (i32.xor (i32.load (local.get $v)) (global.get $open)))))
  (local.get $v))

;; Adds to the end of an array, or of a set that is being built in order.
(func $append (param $v i32) (param $element i32)
  (i32.store (call $gap (local.get $v) (i32.load offset=4 (local.get $v))) (local.get $element)))

(func $add (param $v i32) (param $member i32)
  (local $i i32)
  (call $require_open (local.get $v) (global.get $set))
  (if (i32.lt_s (local.tee $i (call $find (local.get $v) (local.get $member))) (i32.const 0))
    (then (i32.store (call $gap (local.get $v) (i32.xor (local.get $i) (i32.const -1))) (local.get $member)))))

;; The address of $key's value in an open object. A new key has the value 0.
(func $slot (param $v i32) (param $key i32) (result i32)
  (local $i i32) (local $at i32)
  (if (i32.ge_s (local.tee $i (call $find (local.get $v) (local.get $key))) (i32.const 0))
    (then (return (i32.add (i32.load offset=8 (local.get $v)) (i32.shl (i32.add (local.get $i) (i32.const 1)) (i32.const 2))))))
  (local.set $at (call $gap (local.get $v) (i32.xor (local.get $i) (i32.const -1))))
  (i64.store (local.get $at) (i64.extend_i32_u (local.get $key)))
  (i32.add (local.get $at) (i32.const 4)))

(func $insert (param $v i32) (param $key i32) (param $value i32)
  (local $at i32)
  (call $require_open (local.get $v) (global.get $object))
  (local.set $at (call $slot (local.get $v) (local.get $key)))
  (i32.store (local.get $at) (call $once (i32.load (local.get $at)) (local.get $value))))

;; A collection of $kind with $v's items, and room for $more.
(func $copy (param $v i32) (param $kind i32) (param $more i32) (result i32)
  (local $new i32) (local $count i32)
  (local.set $count (call $item_count (local.get $v)))
  (local.set $new (call $collection (local.get $kind) (i32.add (local.get $count) (local.get $more))))
  (i32.store offset=4 (local.get $new) (i32.load offset=4 (local.get $v)))
  (memory.copy (i32.load offset=8 (local.get $new)) (i32.load offset=8 (local.get $v)) (i32.shl (local.get $count) (i32.const 2)))
  (local.get $new))

;; Merges objects at every depth. Elsewhere $a wins. $b may be undefined.
(func $merge (param $a i32) (param $b i32) (result i32)
  (local $i i32) (local $at i32)
  (if (i32.eqz (call $both (local.get $a) (local.get $b) (global.get $object))) (then (return (local.get $a))))
  (local.set $b (call $copy (local.get $b) (global.get $object) (call $item_count (local.get $a))))
  (loop $next
    (if (i32.lt_u (local.get $i) (i32.load offset=4 (local.get $a)))
      (then
        (local.set $at (call $slot (local.get $b) (call $key (local.get $a) (local.get $i))))
        (i32.store (local.get $at) (call $merge (call $element (local.get $a) (local.get $i)) (i32.load (local.get $at))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $next))))
  (local.get $b))

;; A copy of $v with $value at $path, from its element $i on.
(func $replace (param $v i32) (param $path i32) (param $i i32) (param $value i32) (result i32)
  (local $at i32)
  (if (i32.eq (local.get $i) (i32.load offset=4 (local.get $path))) (then (return (local.get $value))))
  (local.set $v (if (result i32) (i32.eq (i32.load8_u (local.get $v)) (global.get $object))
    (then (call $copy (local.get $v) (i32.load (local.get $v)) (i32.const 2)))
    (else (call $collection (global.get $object) (i32.const 2)))))
  (local.set $at (call $slot (local.get $v) (call $item (local.get $path) (local.get $i))))
  (i32.store (local.get $at)
    (call $replace (i32.load (local.get $at)) (local.get $path) (i32.add (local.get $i) (i32.const 1)) (local.get $value)))
  (local.get $v))

(func $both (param $a i32) (param $b i32) (param $kind i32) (result i32)
  (i32.and (i32.eq (i32.load8_u (local.get $a)) (local.get $kind)) (i32.eq (i32.load8_u (local.get $b)) (local.get $kind))))
