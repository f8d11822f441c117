; The native half of a thread pool, which every image carries so that the runtime needs no compiled code of its own.
; docs/targets/cpu.md gives the protocol. All that it needs of the system comes as function pointers in the pool.
;
; A launch starts on the caller's core alone, in growing steps, and asks for help only once it has proved long. From
; then on each thread claims chunks of points from one cursor. PAUSE stands for the processor's hint to a spinning loop.

%Asking = type { ptr, i64, i32, [36 x i8] } ; 0 interrupted(), or null, 1 when to call it next, 2 its answer

%Pool = type {
  ptr, ptr, ptr, ptr, ; 0 sleep(lock, 1), 1 wake(lock), 2 yield(), 3 clock_gettime(id, time)
  ptr, i32, i32,      ; 4 seats, 5 how many, 6 the clock's id
  ptr, ptr, i64, i64, ; the launch: 7 entry, 8 block, 9 points, 10 points in a chunk
  %Asking, i64        ; 11 whether to stop, 12 the cursor, in a cache line of its own
}

; One for each thread. Seat 0 is the caller's.
%Seat = type {
  ptr, ptr, ptr,      ; 0 pool, 1 workspace, 2 lock
  i32, [100 x i8]     ; 3 state: 0 asleep, 1 spinning, 2 asked to help, 3 helping
}

%Routine = type { ptr, i32, i32 } ; 0 entry, 1 grain, 2 whether its last launch was long

define internal i64 @nanoseconds(ptr %pool) ATTRIBUTES {
  %time = alloca [2 x i64]
  %clock.at = getelementptr %Pool, ptr %pool, i32 0, i32 3
  %clock = load ptr, ptr %clock.at
  %id.at = getelementptr %Pool, ptr %pool, i32 0, i32 6
  %id = load i32, ptr %id.at
  call i32 %clock(i32 %id, ptr %time)
  %seconds = load i64, ptr %time
  %rest.at = getelementptr i64, ptr %time, i32 1
  %rest = load i64, ptr %rest.at
  %whole = mul i64 %seconds, 1000000000
  %now = add i64 %whole, %rest
  ret i64 %now
}

; Whether to stop. `header` holds this function and then a seat. Only the caller's thread asks the host, every 50 ms.
define hidden i32 @kcc_poll(ptr %header) ATTRIBUTES {
start:
  %seat.at = getelementptr ptr, ptr %header, i32 1
  %seat = load ptr, ptr %seat.at
  %pool = load ptr, ptr %seat
  %answer.at = getelementptr %Pool, ptr %pool, i32 0, i32 11, i32 2
  %known = load atomic i32, ptr %answer.at monotonic, align 4
  %seats.at = getelementptr %Pool, ptr %pool, i32 0, i32 4
  %seats = load ptr, ptr %seats.at
  %is.caller = icmp eq ptr %seat, %seats
  %running = icmp eq i32 %known, 0
  %may.ask = and i1 %is.caller, %running
  br i1 %may.ask, label %time, label %done
time:
  %now = call i64 @nanoseconds(ptr %pool)
  %due.at = getelementptr %Pool, ptr %pool, i32 0, i32 11, i32 1
  %due = load i64, ptr %due.at
  %is.due = icmp uge i64 %now, %due
  br i1 %is.due, label %ask, label %done
ask:
  %host.at = getelementptr %Pool, ptr %pool, i32 0, i32 11, i32 0
  %host = load ptr, ptr %host.at
  %said = call i32 %host()
  store atomic i32 %said, ptr %answer.at monotonic, align 4
  %after = call i64 @nanoseconds(ptr %pool)
  %next = add i64 %after, 50000000
  store i64 %next, ptr %due.at
  br label %done
done:
  %answer = phi i32 [%known, %start], [0, %time], [%said, %ask]
  ret i32 %answer
}

; The flag that tells an entry to poll, or 0.
define internal i32 @polling(ptr %pool) ATTRIBUTES {
  %host.at = getelementptr %Pool, ptr %pool, i32 0, i32 11, i32 0
  %host = load ptr, ptr %host.at
  %has.host = icmp ne ptr %host, null
  %flag = select i1 %has.host, i32 2, i32 0
  ret i32 %flag
}

; One turn of a loop that waits. Now and then it lets another thread have the core.
define internal void @relax(ptr %pool, i32 %turn) ATTRIBUTES {
  PAUSE
  %phase = and i32 %turn, 63
  %due = icmp eq i32 %phase, 63
  br i1 %due, label %give, label %done
give:
  %yield.at = getelementptr %Pool, ptr %pool, i32 0, i32 2
  %yield = load ptr, ptr %yield.at
  call i32 %yield()
  br label %done
done:
  ret void
}

; Runs chunks until none is left, and returns how many points that was, in whole chunks.
define internal i64 @drain(ptr %pool, ptr %seat) noinline ATTRIBUTES {
start:
  %entry.at = getelementptr %Pool, ptr %pool, i32 0, i32 7
  %entry = load ptr, ptr %entry.at
  %block.at = getelementptr %Pool, ptr %pool, i32 0, i32 8
  %block = load ptr, ptr %block.at
  %points.at = getelementptr %Pool, ptr %pool, i32 0, i32 9
  %points = load i64, ptr %points.at
  %chunk.at = getelementptr %Pool, ptr %pool, i32 0, i32 10
  %chunk = load i64, ptr %chunk.at
  %cursor = getelementptr %Pool, ptr %pool, i32 0, i32 12
  %workspace.at = getelementptr %Seat, ptr %seat, i32 0, i32 1
  %workspace = load ptr, ptr %workspace.at
  %flags = call i32 @polling(ptr %pool)
  br label %claim
claim:
  %ran = phi i64 [0, %start], [%ran.next, %run]
  %first = atomicrmw add ptr %cursor, i64 %chunk monotonic
  %any = icmp ult i64 %first, %points
  br i1 %any, label %run, label %done
run:
  %end = add i64 %first, %chunk
  %last = call i64 @llvm.umin(i64 %end, i64 %points)
  %first.32 = trunc i64 %first to i32
  %last.32 = trunc i64 %last to i32
  call void %entry(ptr %block, ptr %workspace, i32 %first.32, i32 %last.32, i32 %flags)
  %ran.next = add i64 %ran, %chunk
  br label %claim
done:
  ret i64 %ran
}

; A helper's whole life. It spins for a while after each launch, since another often follows, and then sleeps.
define hidden void @kcc_serve(ptr %seat) ATTRIBUTES {
start:
  %pool = load ptr, ptr %seat
  %state = getelementptr %Seat, ptr %seat, i32 0, i32 3
  %lock.at = getelementptr %Seat, ptr %seat, i32 0, i32 2
  br label %rest
rest:
  %sleep = load ptr, ptr %pool
  %lock = load ptr, ptr %lock.at
  call i32 %sleep(ptr %lock, i32 1)
  br label %idle
idle:
  %since = call i64 @nanoseconds(ptr %pool)
  br label %look
look:
  %turn = phi i32 [0, %idle], [%turn.next, %wait], [0, %tire]
  %seen = load atomic i32, ptr %state monotonic, align 4
  %asked = icmp eq i32 %seen, 2
  br i1 %asked, label %accept, label %wait
accept:
  %taken = cmpxchg ptr %state, i32 2, i32 3 acquire monotonic
  %still.asked = extractvalue {i32, i1} %taken, 1
  br i1 %still.asked, label %help, label %idle
help:
  call i64 @drain(ptr %pool, ptr %seat)
  store atomic i32 1, ptr %state release, align 4
  br label %idle
wait:
  call void @relax(ptr %pool, i32 %turn)
  %turn.next = add i32 %turn, 1
  %now = call i64 @nanoseconds(ptr %pool)
  %waited = sub i64 %now, %since
  %patient = icmp ult i64 %waited, 100000
  br i1 %patient, label %look, label %tire
tire:
  %dozed = cmpxchg ptr %state, i32 1, i32 0 monotonic monotonic
  %asleep = extractvalue {i32, i1} %dozed, 1
  br i1 %asleep, label %rest, label %look
}

; Shares out the points from `first` on among the first `threads` seats, at least two. When they have run, it returns
; how long one thread would have taken over all the points, going by the caller's share.
define internal i64 @share(ptr %pool, ptr %seats, i64 %threads, i64 %first, i64 %points) ATTRIBUTES {
start:
  %cursor = getelementptr %Pool, ptr %pool, i32 0, i32 12
  store i64 %first, ptr %cursor
  br label %ask
ask:
  %asking = phi i64 [1, %start], [%asking.next, %asked]
  %state = getelementptr %Seat, ptr %seats, i64 %asking, i32 3
  %before = atomicrmw xchg ptr %state, i32 2 release
  %asleep = icmp eq i32 %before, 0
  br i1 %asleep, label %rouse, label %asked
rouse:
  %wake.at = getelementptr %Pool, ptr %pool, i32 0, i32 1
  %wake = load ptr, ptr %wake.at
  %lock.at = getelementptr %Seat, ptr %seats, i64 %asking, i32 2
  %lock = load ptr, ptr %lock.at
  call void %wake(ptr %lock)
  br label %asked
asked:
  %asking.next = add i64 %asking, 1
  %more = icmp ult i64 %asking.next, %threads
  ; Waking is slow, so the first helpers may have claimed everything by now.
  %claimed = load atomic i64, ptr %cursor monotonic, align 8
  %unclaimed = icmp ult i64 %claimed, %points
  %useful = and i1 %more, %unclaimed
  br i1 %useful, label %ask, label %work
work:
  %began = call i64 @nanoseconds(ptr %pool)
  %ran = call i64 @drain(ptr %pool, ptr %seats)
  %ended = call i64 @nanoseconds(ptr %pool)
  br label %dismiss
dismiss:
  ; A helper that has not started is told that it need not, so a busy machine never makes the caller wait for one.
  %leaving = phi i64 [1, %work], [%leaving.next, %gone]
  %its.state = getelementptr %Seat, ptr %seats, i64 %leaving, i32 3
  cmpxchg ptr %its.state, i32 2, i32 1 monotonic monotonic
  br label %watch
watch:
  %turn = phi i32 [0, %dismiss], [%turn.next, %wait]
  %seen = load atomic i32, ptr %its.state acquire, align 4
  %helping = icmp eq i32 %seen, 3
  br i1 %helping, label %waiting, label %gone
waiting:
  %flag = call i32 @polling(ptr %pool)
  %polls = icmp ne i32 %flag, 0
  br i1 %polls, label %poll, label %wait
poll:
  %workspace.at = getelementptr %Seat, ptr %seats, i32 0, i32 1
  %workspace = load ptr, ptr %workspace.at
  %header = getelementptr i8, ptr %workspace, i32 -64
  call i32 @kcc_poll(ptr %header)
  br label %wait
wait:
  call void @relax(ptr %pool, i32 %turn)
  %turn.next = add i32 %turn, 1
  br label %watch
gone:
  %leaving.next = add i64 %leaving, 1
  %others = icmp ult i64 %leaving.next, %asking.next
  br i1 %others, label %dismiss, label %done
done:
  %idle = icmp eq i64 %ran, 0
  %part = select i1 %idle, i64 %points, i64 %ran
  %parts = udiv i64 %points, %part
  %took = sub i64 %ended, %began
  %whole = mul i64 %took, %parts
  ret i64 %whole
}

define hidden void @kcc_launch(ptr %pool, ptr %routine, ptr %block, i32 %points.32) ATTRIBUTES {
start:
  %points = zext i32 %points.32 to i64
  %entry = load ptr, ptr %routine
  %grain.at = getelementptr %Routine, ptr %routine, i32 0, i32 1
  %grain.32 = load i32, ptr %grain.at
  %grain = zext i32 %grain.32 to i64
  %long.at = getelementptr %Routine, ptr %routine, i32 0, i32 2
  %was.long.32 = load i32, ptr %long.at
  %was.long = icmp ne i32 %was.long.32, 0
  %seats.at = getelementptr %Pool, ptr %pool, i32 0, i32 4
  %seats = load ptr, ptr %seats.at
  %count.at = getelementptr %Pool, ptr %pool, i32 0, i32 5
  %count.32 = load i32, ptr %count.at
  %count = zext i32 %count.32 to i64
  %workspace.at = getelementptr %Seat, ptr %seats, i32 0, i32 1
  %workspace = load ptr, ptr %workspace.at
  ; About eight chunks for each thread, of whole grains.
  %shares = shl i64 %count, 3
  %unit = mul i64 %shares, %grain
  %grains.down = udiv i64 %points, %unit
  %grains = add i64 %grains.down, 1
  %chunk = mul i64 %grains, %grain
  %polls = call i32 @polling(ptr %pool)
  %flags = or i32 %polls, 1
  %began = call i64 @nanoseconds(ptr %pool)
  br label %decide
decide:
  %first = phi i64 [0, %start], [%last, %alone]
  %step = phi i64 [%chunk, %start], [%step.next, %alone]
  %proved = phi i1 [%was.long, %start], [%is.long, %alone]
  %left = sub i64 %points, %first
  %left.up = add i64 %left, %chunk
  %left.whole = sub i64 %left.up, 1
  %chunks = udiv i64 %left.whole, %chunk
  %threads = call i64 @llvm.umin(i64 %chunks, i64 %count)
  %several = icmp ugt i64 %threads, 1
  %together = and i1 %proved, %several
  br i1 %together, label %shared, label %alone
alone:
  %end = add i64 %first, %step
  %last = call i64 @llvm.umin(i64 %end, i64 %points)
  %first.32 = trunc i64 %first to i32
  %last.32 = trunc i64 %last to i32
  call void %entry(ptr %block, ptr %workspace, i32 %first.32, i32 %last.32, i32 %flags)
  %now = call i64 @nanoseconds(ptr %pool)
  %spent = sub i64 %now, %began
  %is.long = icmp ugt i64 %spent, 15000
  %step.next = shl i64 %step, 2
  %finished = icmp eq i64 %last, %points
  br i1 %finished, label %done, label %decide
shared:
  %entry.at = getelementptr %Pool, ptr %pool, i32 0, i32 7
  store ptr %entry, ptr %entry.at
  %block.at = getelementptr %Pool, ptr %pool, i32 0, i32 8
  store ptr %block, ptr %block.at
  %points.at = getelementptr %Pool, ptr %pool, i32 0, i32 9
  store i64 %points, ptr %points.at
  %chunk.at = getelementptr %Pool, ptr %pool, i32 0, i32 10
  store i64 %chunk, ptr %chunk.at
  %estimate = call i64 @share(ptr %pool, ptr %seats, i64 %threads, i64 %first, i64 %points)
  br label %done
done:
  %work = phi i64 [%spent, %alone], [%estimate, %shared]
  %long = icmp ugt i64 %work, 50000
  %long.32 = zext i1 %long to i32
  store i32 %long.32, ptr %long.at
  ret void
}
