;; Shortcuts for the plainest uses of common builtins. A shortcut returns 0 for
;; everything else, errors included, and OPA's own Go code then gets the call.

(func $builtin.equal (param i32 i32) (result i32) (call $truth (i32.eqz (call $compare (local.get 0) (local.get 1)))))
(func $builtin.neq (param i32 i32) (result i32) (call $truth (call $compare (local.get 0) (local.get 1))))
(func $builtin.lt (param i32 i32) (result i32) (call $truth (i32.lt_s (call $compare (local.get 0) (local.get 1)) (i32.const 0))))
(func $builtin.lte (param i32 i32) (result i32) (call $truth (i32.le_s (call $compare (local.get 0) (local.get 1)) (i32.const 0))))
(func $builtin.gt (param i32 i32) (result i32) (call $builtin.lt (local.get 1) (local.get 0)))
(func $builtin.gte (param i32 i32) (result i32) (call $builtin.lte (local.get 1) (local.get 0)))

;; The strict orderings, of two values of one kind.
(func $alike (param i32 i32) (result i32) (call $is (local.get 0) (i32.load8_u (local.get 1))))
(func $builtin.groundwall.strict.lt (param i32 i32) (result i32)
  (if (result i32) (call $alike (local.get 0) (local.get 1)) (then (call $builtin.lt (local.get 0) (local.get 1))) (else (i32.const 0))))
(func $builtin.groundwall.strict.lte (param i32 i32) (result i32)
  (if (result i32) (call $alike (local.get 0) (local.get 1)) (then (call $builtin.lte (local.get 0) (local.get 1))) (else (i32.const 0))))
(func $builtin.groundwall.strict.gt (param i32 i32) (result i32) (call $builtin.groundwall.strict.lt (local.get 1) (local.get 0)))
(func $builtin.groundwall.strict.gte (param i32 i32) (result i32) (call $builtin.groundwall.strict.lte (local.get 1) (local.get 0)))

(func $is (param $v i32) (param $kind i32) (result i32) (i32.eq (i32.load8_u (local.get $v)) (local.get $kind)))
(func $builtin.is_null (param i32) (result i32) (call $truth (call $is (local.get 0) (global.get $null))))
(func $builtin.is_boolean (param i32) (result i32) (call $truth (call $is (local.get 0) (global.get $boolean))))
(func $builtin.is_number (param i32) (result i32) (call $truth (call $is (local.get 0) (global.get $number))))
(func $builtin.is_string (param i32) (result i32) (call $truth (call $is (local.get 0) (global.get $string))))
(func $builtin.is_array (param i32) (result i32) (call $truth (call $is (local.get 0) (global.get $array))))
(func $builtin.is_object (param i32) (result i32) (call $truth (call $is (local.get 0) (global.get $object))))
(func $builtin.is_set (param i32) (result i32) (call $truth (call $is (local.get 0) (global.get $set))))

;; Arithmetic on integers, where the float64 result $n is exact.
(func $exact (param $a i32) (param $b i32) (param $n f64) (result i32)
  (if (result i32) (i32.and (i32.and (call $is_integer (local.get $a)) (call $is_integer (local.get $b)))
                            (f64.lt (f64.abs (local.get $n)) (f64.const 0x1p53)))
    (then (call $integer (i64.trunc_f64_s (local.get $n))))
    (else (i32.const 0))))

(func $builtin.plus (param $a i32) (param $b i32) (result i32)
  (call $exact (local.get $a) (local.get $b) (f64.add (f64.load offset=8 (local.get $a)) (f64.load offset=8 (local.get $b)))))

(func $builtin.minus (param $a i32) (param $b i32) (result i32)
  (if (call $is (local.get $a) (global.get $set))
    (then (return (call $filter (local.get $a) (local.get $b) (i32.const 0)))))
  (call $exact (local.get $a) (local.get $b) (f64.sub (f64.load offset=8 (local.get $a)) (f64.load offset=8 (local.get $b)))))

(func $builtin.count (param $v i32) (result i32)
  (if (result i32) (i32.ge_u (i32.load8_u (local.get $v)) (global.get $array))
    (then (call $integer (i64.load32_u offset=4 (local.get $v))))
    (else (i32.const 0))))

(func $builtin.internal.member_2 (param $x i32) (param $v i32) (result i32)
  (local $i i32)
  (if (i32.lt_u (i32.load8_u (local.get $v)) (global.get $array)) (then (return (i32.const 0))))
  (if (call $is (local.get $v) (global.get $set))
    (then (return (call $truth (call $lookup (local.get $v) (local.get $x))))))
  (loop $next
    (if (i32.eq (local.get $i) (i32.load offset=4 (local.get $v))) (then (return (global.get $false))))
    (if (call $compare (local.get $x) (call $element (local.get $v) (local.get $i)))
      (then (local.set $i (i32.add (local.get $i) (i32.const 1))) (br $next))))
  (global.get $true))

;; The members of set $a that are in set $b if $keep is 1, or are not if it is 0.
(func $filter (param $a i32) (param $b i32) (param $keep i32) (result i32)
  (local $new i32) (local $i i32) (local $member i32)
  (if (i32.eqz (call $both (local.get $a) (local.get $b) (global.get $set))) (then (return (i32.const 0))))
  (local.set $new (call $collection (global.get $set) (i32.const 0)))
  (loop $next
    (if (i32.lt_u (local.get $i) (i32.load offset=4 (local.get $a)))
      (then
        (local.set $member (call $item (local.get $a) (local.get $i)))
        (if (i32.ne (i32.eqz (call $lookup (local.get $b) (local.get $member))) (local.get $keep))
          (then (call $append (local.get $new) (local.get $member))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $next))))
  (local.get $new))

;; Like OPA, takes the members from the smaller set: 1 and 1.0 print differently.
(func $builtin.and (param $a i32) (param $b i32) (result i32)
  (if (result i32) (i32.lt_u (i32.load offset=4 (local.get $b)) (i32.load offset=4 (local.get $a)))
    (then (call $filter (local.get $b) (local.get $a) (i32.const 1)))
    (else (call $filter (local.get $a) (local.get $b) (i32.const 1)))))

(func $builtin.or (param $a i32) (param $b i32) (result i32)
  (local $i i32)
  (if (i32.eqz (call $both (local.get $a) (local.get $b) (global.get $set))) (then (return (i32.const 0))))
  (if (i32.eqz (i32.load offset=4 (local.get $a))) (then (return (local.get $b))))
  (if (i32.eqz (i32.load offset=4 (local.get $b))) (then (return (local.get $a))))
  (local.set $a (call $copy (local.get $a) (global.get $set) (i32.load offset=4 (local.get $b))))
  (loop $next
    (call $gather (local.get $a) (call $item (local.get $b) (local.get $i)) (i32.const 0))
    (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.load offset=4 (local.get $b)))))
  (call $settle (local.get $a))
  (local.get $a))

(func $builtin.sort (param $v i32) (result i32)
  (if (result i32) (call $is (local.get $v) (global.get $set))
    (then (call $copy (local.get $v) (global.get $array) (i32.const 0)))
    (else (i32.const 0))))

(func $builtin.array.concat (param $a i32) (param $b i32) (result i32)
  (local $more i32)
  (if (i32.eqz (call $both (local.get $a) (local.get $b) (global.get $array))) (then (return (i32.const 0))))
  (local.set $more (i32.load offset=4 (local.get $b)))
  (local.set $a (call $copy (local.get $a) (global.get $array) (local.get $more)))
  (memory.copy (i32.add (i32.load offset=8 (local.get $a)) (i32.shl (i32.load offset=4 (local.get $a)) (i32.const 2)))
    (i32.load offset=8 (local.get $b)) (i32.shl (local.get $more) (i32.const 2)))
  (i32.store offset=4 (local.get $a) (i32.load offset=12 (local.get $a)))
  (local.get $a))

(func $builtin.object.union (param $a i32) (param $b i32) (result i32)
  (if (result i32) (call $both (local.get $a) (local.get $b) (global.get $object))
    (then (call $merge (local.get $b) (local.get $a)))
    (else (i32.const 0))))

(func $builtin.object.keys (param $v i32) (result i32)
  (local $new i32) (local $i i32)
  (if (i32.eqz (call $is (local.get $v) (global.get $object))) (then (return (i32.const 0))))
  (local.set $new (call $collection (global.get $set) (i32.load offset=4 (local.get $v))))
  (loop $next
    (if (i32.lt_u (local.get $i) (i32.load offset=4 (local.get $v)))
      (then
        (call $append (local.get $new) (call $key (local.get $v) (local.get $i)))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $next))))
  (local.get $new))

;; With one key, or with a path that leads through objects only.
(func $builtin.object.get (param $v i32) (param $key i32) (param $default i32) (result i32)
  (local $i i32) (local $path i32) (local $n i32)
  (local.set $n (i32.const 1))
  (if (call $is (local.get $key) (global.get $array))
    (then (local.set $n (i32.load offset=4 (local.tee $path (local.get $key))))))
  (if (i32.eqz (local.get $n)) (then (return (i32.const 0))))
  (loop $next
    (if (i32.eqz (call $is (local.get $v) (global.get $object))) (then (return (i32.const 0))))
    (if (local.get $path) (then (local.set $key (call $item (local.get $path) (local.get $i)))))
    (if (i32.eqz (local.tee $v (call $lookup (local.get $v) (local.get $key)))) (then (return (local.get $default))))
    (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n))))
  (local.get $v))

;; Whether string $part is in string $s at byte $at.
(func $occurs (param $s i32) (param $part i32) (param $at i32) (result i32)
  (if (i32.eqz (call $both (local.get $s) (local.get $part) (global.get $string))) (then (return (i32.const 0))))
  (if (i32.gt_u (i32.load offset=4 (local.get $part)) (i32.load offset=4 (local.get $s))) (then (return (global.get $false))))
  (call $truth (i32.eqz (call $compare_text
    (i32.add (i32.load offset=8 (local.get $s)) (local.get $at)) (i32.load offset=4 (local.get $part))
    (i32.load offset=8 (local.get $part)) (i32.load offset=4 (local.get $part))))))

(func $builtin.startswith (param $s i32) (param $part i32) (result i32)
  (call $occurs (local.get $s) (local.get $part) (i32.const 0)))

(func $builtin.endswith (param $s i32) (param $part i32) (result i32)
  (call $occurs (local.get $s) (local.get $part)
    (i32.sub (i32.load offset=4 (local.get $s)) (i32.load offset=4 (local.get $part)))))

;; Every [path, value] within $v, parents first.
(func $builtin.walk (param $v i32) (result i32)
  (local $found i32)
  (local.set $found (call $collection (global.get $array) (i32.const 8)))
  (call $walk (local.get $found) (call $collection (global.get $array) (i32.const 0)) (local.get $v))
  (local.get $found))

(func $walk (param $found i32) (param $path i32) (param $v i32)
  (local $new i32) (local $i i32) (local $n i32)
  (local.set $new (call $collection (global.get $array) (i32.const 2)))
  (call $append (local.get $new) (local.get $path))
  (call $append (local.get $new) (local.get $v))
  (call $append (local.get $found) (local.get $new))
  (local.set $n (call $scan (local.get $v)))
  (loop $next
    (if (i32.lt_u (local.get $i) (local.get $n))
      (then
        (local.set $new (call $copy (local.get $path) (global.get $array) (i32.const 1)))
        (call $append (local.get $new) (call $key (local.get $v) (local.get $i)))
        (call $walk (local.get $found) (local.get $new) (call $element (local.get $v) (local.get $i)))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $next)))))
