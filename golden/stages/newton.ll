; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #0 {
entry:
  %v1 = ptrtoint ptr %poll to i64
  %v2 = icmp ne i64 %v1, 0
  br i1 %v2, label %then3, label %end5

then3:                                            ; preds = %entry
  %v6 = load ptr, ptr %poll, align 8
  %v7 = call i32 %v6(ptr %poll)
  br label %end5

end5:                                             ; preds = %entry, %then3
  %v8 = phi i32 [ %v7, %then3 ], [ 0, %entry ]
  ret i32 %v8
}

; Function Attrs: noinline nounwind
define internal void @k0_newton.dense.task(ptr noalias readonly align 8 dereferenceable(32) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #1 {
entry:
  %v3 = icmp ult i32 %first, %last
  br i1 %v3, label %loop7, label %common.ret

loop7:                                            ; preds = %entry, %done20
  %slot1.0 = phi i32 [ %slot1.2, %done20 ], [ 1048576, %entry ]
  %v9 = phi i32 [ %v44, %done20 ], [ %first, %entry ]
  %v10 = getelementptr i8, ptr %block, i64 8
  %v11 = load i64, ptr %v10, align 8, !invariant.load !0
  %v12 = inttoptr i64 %v11 to ptr
  %v13 = getelementptr i8, ptr %block, i64 16
  %v14 = load i64, ptr %v13, align 8, !invariant.load !0
  %v15 = inttoptr i64 %v14 to ptr
  %v16 = getelementptr float, ptr %v12, i32 0
  %v17 = load float, ptr %v16, align 4, !invariant.load !0
  %v18 = fmul float %v17, 0x3FF00418A0000000
  br label %loop19

loop19:                                           ; preds = %end27, %loop7
  %slot1.1 = phi i32 [ %slot1.0, %loop7 ], [ %slot1.2, %end27 ]
  %v21 = phi float [ %v17, %loop7 ], [ %v42, %end27 ]
  %v23 = sub i32 %slot1.1, 9
  %v24 = icmp slt i32 %v23, 0
  br i1 %v24, label %then25, label %end27, !prof !1

then25:                                           ; preds = %loop19
  %v28 = call preserve_allcc i32 @stops(ptr %poll)
  %v29 = icmp ne i32 %v28, 0
  br i1 %v29, label %common.ret, label %end27, !prof !1

common.ret:                                       ; preds = %done20, %entry, %then25
  ret void

end27:                                            ; preds = %loop19, %then25
  %slot1.2 = phi i32 [ 1048576, %then25 ], [ %v23, %loop19 ]
  %v34 = fmul float %v21, %v21
  %v35 = fcmp olt float %v18, %v34
  %v39 = fdiv float %v17, %v21
  %v40 = fadd float %v21, %v39
  %v41 = fmul float %v40, 5.000000e-01
  %v42 = select i1 %v35, float %v41, float %v21
  br i1 %v35, label %loop19, label %done20

done20:                                           ; preds = %end27
  %v43 = getelementptr float, ptr %v15, i32 0
  store float %v42, ptr %v43, align 4
  %v44 = add nuw i32 %v9, 1
  %v45 = icmp ult i32 %v44, %last
  br i1 %v45, label %loop7, label %common.ret
}

; Function Attrs: nounwind
define hidden void @k0_newton.dense(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
entry:
  %slot7 = alloca i32, align 4
  %slot8 = alloca i32, align 4
  store i32 8064, ptr %slot8, align 4
  %v1 = and i32 %flag, 1
  %v2 = icmp ne i32 %v1, 0
  %v3 = and i32 %flag, 2
  %v4 = icmp ne i32 %v3, 0
  %v5 = getelementptr i8, ptr %workspace, i64 -64
  %v6 = select i1 %v4, ptr %v5, ptr null
  call void @llvm.x86.sse.stmxcsr(ptr %slot7)
  call void @llvm.x86.sse.ldmxcsr(ptr %slot8)
  br label %loop9

loop9:                                            ; preds = %end20, %entry
  %v11 = phi i32 [ %first, %entry ], [ %v14, %end20 ]
  %v12 = sub i32 %last, %v11
  %v13 = call i32 @llvm.umin.i32(i32 %v12, i32 4194304)
  %v14 = add i32 %v11, %v13
  %v15 = call preserve_allcc i32 @stops(ptr %v6)
  %v16 = icmp ne i32 %v15, 0
  %v17 = xor i1 %v16, true
  br i1 %v17, label %then18, label %end20, !prof !2

then18:                                           ; preds = %loop9
  call void @k0_newton.dense.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #3

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #4

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #5

attributes #0 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #1 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nounwind }
attributes #5 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1, i32 1000}
!2 = !{!"branch_weights", i32 1000, i32 1}

; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #0 {
entry:
  %v1 = ptrtoint ptr %poll to i64
  %v2 = icmp ne i64 %v1, 0
  br i1 %v2, label %then3, label %end5

then3:                                            ; preds = %entry
  %v6 = load ptr, ptr %poll, align 8
  %v7 = call i32 %v6(ptr %poll)
  br label %end5

end5:                                             ; preds = %entry, %then3
  %v8 = phi i32 [ %v7, %then3 ], [ 0, %entry ]
  ret i32 %v8
}

; Function Attrs: noinline nounwind
define internal void @k0_newton.strided.task(ptr noalias readonly align 8 dereferenceable(32) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #1 {
entry:
  %v3 = icmp ult i32 %first, %last
  br i1 %v3, label %loop7, label %common.ret

loop7:                                            ; preds = %entry, %done20
  %slot1.0 = phi i32 [ %slot1.2, %done20 ], [ 1048576, %entry ]
  %v9 = phi i32 [ %v44, %done20 ], [ %first, %entry ]
  %v10 = getelementptr i8, ptr %block, i64 8
  %v11 = load i64, ptr %v10, align 8, !invariant.load !0
  %v12 = inttoptr i64 %v11 to ptr
  %v13 = getelementptr i8, ptr %block, i64 16
  %v14 = load i64, ptr %v13, align 8, !invariant.load !0
  %v15 = inttoptr i64 %v14 to ptr
  %v16 = getelementptr float, ptr %v12, i64 0
  %v17 = load float, ptr %v16, align 4, !invariant.load !0
  %v18 = fmul float %v17, 0x3FF00418A0000000
  br label %loop19

loop19:                                           ; preds = %end27, %loop7
  %slot1.1 = phi i32 [ %slot1.0, %loop7 ], [ %slot1.2, %end27 ]
  %v21 = phi float [ %v17, %loop7 ], [ %v42, %end27 ]
  %v23 = sub i32 %slot1.1, 9
  %v24 = icmp slt i32 %v23, 0
  br i1 %v24, label %then25, label %end27, !prof !1

then25:                                           ; preds = %loop19
  %v28 = call preserve_allcc i32 @stops(ptr %poll)
  %v29 = icmp ne i32 %v28, 0
  br i1 %v29, label %common.ret, label %end27, !prof !1

common.ret:                                       ; preds = %done20, %entry, %then25
  ret void

end27:                                            ; preds = %loop19, %then25
  %slot1.2 = phi i32 [ 1048576, %then25 ], [ %v23, %loop19 ]
  %v34 = fmul float %v21, %v21
  %v35 = fcmp olt float %v18, %v34
  %v39 = fdiv float %v17, %v21
  %v40 = fadd float %v21, %v39
  %v41 = fmul float %v40, 5.000000e-01
  %v42 = select i1 %v35, float %v41, float %v21
  br i1 %v35, label %loop19, label %done20

done20:                                           ; preds = %end27
  %v43 = getelementptr float, ptr %v15, i64 0
  store float %v42, ptr %v43, align 4
  %v44 = add nuw i32 %v9, 1
  %v45 = icmp ult i32 %v44, %last
  br i1 %v45, label %loop7, label %common.ret
}

; Function Attrs: nounwind
define hidden void @k0_newton.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
entry:
  %slot7 = alloca i32, align 4
  %slot8 = alloca i32, align 4
  store i32 8064, ptr %slot8, align 4
  %v1 = and i32 %flag, 1
  %v2 = icmp ne i32 %v1, 0
  %v3 = and i32 %flag, 2
  %v4 = icmp ne i32 %v3, 0
  %v5 = getelementptr i8, ptr %workspace, i64 -64
  %v6 = select i1 %v4, ptr %v5, ptr null
  call void @llvm.x86.sse.stmxcsr(ptr %slot7)
  call void @llvm.x86.sse.ldmxcsr(ptr %slot8)
  br label %loop9

loop9:                                            ; preds = %end20, %entry
  %v11 = phi i32 [ %first, %entry ], [ %v14, %end20 ]
  %v12 = sub i32 %last, %v11
  %v13 = call i32 @llvm.umin.i32(i32 %v12, i32 4194304)
  %v14 = add i32 %v11, %v13
  %v15 = call preserve_allcc i32 @stops(ptr %v6)
  %v16 = icmp ne i32 %v15, 0
  %v17 = xor i1 %v16, true
  br i1 %v17, label %then18, label %end20, !prof !2

then18:                                           ; preds = %loop9
  call void @k0_newton.strided.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #3

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #4

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #5

attributes #0 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #1 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nounwind }
attributes #5 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1, i32 1000}
!2 = !{!"branch_weights", i32 1000, i32 1}

; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #0 {
entry:
  %v1 = ptrtoint ptr %poll to i64
  %v2 = icmp ne i64 %v1, 0
  br i1 %v2, label %then3, label %end5

then3:                                            ; preds = %entry
  %v6 = load ptr, ptr %poll, align 8
  %v7 = call i32 %v6(ptr %poll)
  br label %end5

end5:                                             ; preds = %entry, %then3
  %v8 = phi i32 [ %v7, %then3 ], [ 0, %entry ]
  ret i32 %v8
}

; Function Attrs: noinline nounwind
define internal void @k0_newton_adjoint.dense.task(ptr noalias readonly align 8 dereferenceable(40) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #1 {
entry:
  %v3 = icmp ult i32 %first, %last
  br i1 %v3, label %loop7, label %common.ret

loop7:                                            ; preds = %entry, %end723
  %slot1.0 = phi i32 [ %slot1.29, %end723 ], [ 1048576, %entry ]
  %v9 = phi i32 [ %v729, %end723 ], [ %first, %entry ]
  %v10 = getelementptr i8, ptr %block, i64 8
  %v11 = load i64, ptr %v10, align 8, !invariant.load !0
  %v12 = inttoptr i64 %v11 to ptr
  %v13 = getelementptr i8, ptr %block, i64 16
  %v14 = load i64, ptr %v13, align 8, !invariant.load !0
  %v15 = inttoptr i64 %v14 to ptr
  %v16 = getelementptr i8, ptr %block, i64 24
  %v17 = load i64, ptr %v16, align 8, !invariant.load !0
  %v18 = inttoptr i64 %v17 to ptr
  %v19 = getelementptr float, ptr %v12, i32 0
  %v20 = load float, ptr %v19, align 4, !invariant.load !0
  %v21 = fmul float %v20, 0x3FF00418A0000000
  %v22 = getelementptr i8, ptr %workspace, i64 0
  br label %loop23

loop23:                                           ; preds = %end43, %loop7
  %slot1.1 = phi i32 [ %slot1.0, %loop7 ], [ %slot1.2, %end43 ]
  %v25 = phi i64 [ 16, %loop7 ], [ %v54, %end43 ]
  %v26 = phi i64 [ 0, %loop7 ], [ %v55, %end43 ]
  %v27 = phi float [ %v20, %loop7 ], [ %v64, %end43 ]
  %v29 = sub i32 %slot1.1, 22
  %v30 = icmp slt i32 %v29, 0
  br i1 %v30, label %then31, label %end33, !prof !1

then31:                                           ; preds = %loop23
  %v34 = call preserve_allcc i32 @stops(ptr %poll)
  %v35 = icmp ne i32 %v34, 0
  br i1 %v35, label %common.ret, label %end33, !prof !1

common.ret:                                       ; preds = %end723, %entry, %then662, %then602, %then553, %then251, %then197, %then169, %then144, %then100, %then31
  ret void

end33:                                            ; preds = %loop23, %then31
  %slot1.2 = phi i32 [ 1048576, %then31 ], [ %v29, %loop23 ]
  %v40 = icmp eq i64 %v26, %v25
  %v44 = icmp slt i64 %v26, 1024
  %or.cond = and i1 %v40, %v44
  br i1 %or.cond, label %then45, label %end43

then45:                                           ; preds = %end33
  %v48 = trunc i64 %v26 to i32
  %v49 = and i32 4, 31
  %v50 = ashr i32 %v48, %v49
  %v51 = getelementptr float, ptr %v22, i32 %v50
  store float %v27, ptr %v51, align 4
  %v52 = add i64 %v26, 16
  br label %end43

end43:                                            ; preds = %end33, %then45
  %v54 = phi i64 [ %v25, %end33 ], [ %v52, %then45 ]
  %v55 = add i64 %v26, 1
  %v56 = fmul float %v27, %v27
  %v57 = fcmp olt float %v21, %v56
  %v61 = fdiv float %v20, %v27
  %v62 = fadd float %v27, %v61
  %v63 = fmul float %v62, 5.000000e-01
  %v64 = select i1 %v57, float %v63, float %v27
  br i1 %v57, label %loop23, label %done24

done24:                                           ; preds = %end43
  %v65 = getelementptr float, ptr %v15, i32 0
  %v66 = load float, ptr %v65, align 4
  %v67 = add i64 %v55, -1
  %v68 = add i64 %v55, -2
  %v69 = and i64 4, 63
  %v70 = ashr i64 %v68, %v69
  %v71 = getelementptr i8, ptr %workspace, i64 256
  %v72 = icmp sle i64 0, %v70
  br i1 %v72, label %then73, label %end75

then73:                                           ; preds = %done24
  %v76 = getelementptr i64, ptr %v71, i32 0
  store i64 0, ptr %v76, align 8
  %v77 = getelementptr float, ptr %v22, i32 0
  store float %v20, ptr %v77, align 4
  %v78 = sub i64 126, %v70
  %v79 = call i64 @llvm.smin.i64(i64 %v70, i64 %v78)
  %v80 = call i64 @llvm.smax.i64(i64 %v79, i64 0)
  %v81 = trunc i64 %v80 to i32
  %v82 = sub i32 %v81, 0
  %v83 = sub i32 %v82, 1
  %v84 = udiv i32 %v83, 1
  %v85 = add i32 %v84, 1
  %v86 = icmp slt i32 0, %v81
  br i1 %v86, label %loop90, label %end89

loop90:                                           ; preds = %then73, %done112
  %slot1.3 = phi i32 [ %slot1.4, %done112 ], [ %slot1.2, %then73 ]
  %v92 = phi i32 [ %v122, %done112 ], [ %v85, %then73 ]
  %v93 = phi i32 [ %v110, %done112 ], [ 0, %then73 ]
  %v95 = call i32 @llvm.umin.i32(i32 %v92, i32 16384)
  %v96 = mul i32 %v95, 4
  %v98 = sub i32 %slot1.3, %v96
  %v99 = icmp slt i32 %v98, 0
  br i1 %v99, label %then100, label %end102, !prof !1

then100:                                          ; preds = %loop90
  %v103 = call preserve_allcc i32 @stops(ptr %poll)
  %v104 = icmp ne i32 %v103, 0
  br i1 %v104, label %common.ret, label %end102, !prof !1

end102:                                           ; preds = %loop90, %then100
  %slot1.4 = phi i32 [ 1048576, %then100 ], [ %v98, %loop90 ]
  %v109 = mul i32 %v95, 1
  %v110 = add i32 %v93, %v109
  br label %loop111

loop111:                                          ; preds = %loop111, %end102
  %v113 = phi i32 [ %v95, %end102 ], [ %v120, %loop111 ]
  %v114 = phi i32 [ %v93, %end102 ], [ %v119, %loop111 ]
  %v116 = add i32 %v114, 1
  %v117 = sext i32 %v116 to i64
  %v118 = getelementptr i64, ptr %v71, i32 %v116
  store i64 %v117, ptr %v118, align 8
  %v119 = add nsw i32 %v114, 1
  %v120 = sub i32 %v113, 1
  %v121 = icmp ne i32 %v119, %v110
  br i1 %v121, label %loop111, label %done112

done112:                                          ; preds = %loop111
  %v122 = sub i32 %v92, %v95
  %v123 = icmp ne i32 %v122, 0
  %v124 = and i1 true, %v123
  br i1 %v124, label %loop90, label %end89

end89:                                            ; preds = %then73, %done112
  %slot1.5 = phi i32 [ %slot1.4, %done112 ], [ %slot1.2, %then73 ]
  %v125 = sub i64 %v70, -1
  %v126 = sub i64 %v125, 1
  %v127 = udiv i64 %v126, 1
  %v128 = add i64 %v127, 1
  %v129 = icmp slt i64 -1, %v70
  br i1 %v129, label %loop133, label %end75

loop133:                                          ; preds = %end89, %end342
  %slot1.6 = phi i32 [ %slot1.7, %end342 ], [ %slot1.5, %end89 ]
  %v135 = phi i64 [ %v710, %end342 ], [ %v128, %end89 ]
  %v136 = phi i64 [ %v709, %end342 ], [ %v70, %end89 ]
  %v138 = phi i32 [ %v708, %end342 ], [ %v81, %end89 ]
  %v139 = phi float [ %v702, %end342 ], [ -0.000000e+00, %end89 ]
  %v140 = phi float [ %v703, %end342 ], [ %v66, %end89 ]
  %v142 = sub i32 %slot1.6, 220
  %v143 = icmp slt i32 %v142, 0
  br i1 %v143, label %then144, label %end146, !prof !1

then144:                                          ; preds = %loop133
  %v147 = call preserve_allcc i32 @stops(ptr %poll)
  %v148 = icmp ne i32 %v147, 0
  br i1 %v148, label %common.ret, label %end146, !prof !1

end146:                                           ; preds = %loop133, %then144
  %slot1.8 = phi i32 [ 1048576, %then144 ], [ %v142, %loop133 ]
  %v153 = getelementptr float, ptr %v22, i32 %v138
  %v154 = load float, ptr %v153, align 4
  %v155 = getelementptr i64, ptr %v71, i32 %v138
  %v156 = load i64, ptr %v155, align 8
  %v157 = icmp slt i64 %v156, %v136
  br i1 %v157, label %loop161, label %end160

loop161:                                          ; preds = %end146, %end328
  %slot1.9 = phi i32 [ %slot1.16, %end328 ], [ %slot1.8, %end146 ]
  %v163 = phi float [ %v322, %end328 ], [ %v154, %end146 ]
  %v164 = phi i64 [ %v230, %end328 ], [ %v156, %end146 ]
  %v165 = phi i32 [ %v332, %end328 ], [ %v138, %end146 ]
  %v167 = sub i32 %slot1.9, 35
  %v168 = icmp slt i32 %v167, 0
  br i1 %v168, label %then169, label %end171, !prof !1

then169:                                          ; preds = %loop161
  %v172 = call preserve_allcc i32 @stops(ptr %poll)
  %v173 = icmp ne i32 %v172, 0
  br i1 %v173, label %common.ret, label %end171, !prof !1

end171:                                           ; preds = %loop161, %then169
  %slot1.10 = phi i32 [ 1048576, %then169 ], [ %v167, %loop161 ]
  %v178 = sub i32 64, %v165
  %v179 = sub i64 %v136, %v164
  %v180 = sext i32 %v178 to i64
  %v181 = icmp slt i64 %v180, %v179
  br i1 %v181, label %then182, label %end184

then182:                                          ; preds = %end171
  %v185 = sitofp i64 %v179 to float
  %v186 = fadd float %v185, 1.000000e+00
  %v187 = sitofp i32 %v178 to float
  br label %loop188

loop188:                                          ; preds = %end199, %then182
  %slot1.11 = phi i32 [ %slot1.10, %then182 ], [ %slot1.12, %end199 ]
  %v190 = phi float [ 0.000000e+00, %then182 ], [ %v206, %end199 ]
  %v192 = phi float [ 0.000000e+00, %then182 ], [ %v193, %end199 ]
  %v193 = phi float [ 1.000000e+00, %then182 ], [ %v210, %end199 ]
  %v195 = sub i32 %slot1.11, 7
  %v196 = icmp slt i32 %v195, 0
  br i1 %v196, label %then197, label %end199, !prof !1

then197:                                          ; preds = %loop188
  %v200 = call preserve_allcc i32 @stops(ptr %poll)
  %v201 = icmp ne i32 %v200, 0
  br i1 %v201, label %common.ret, label %end199, !prof !1

end199:                                           ; preds = %loop188, %then197
  %slot1.12 = phi i32 [ 1048576, %then197 ], [ %v195, %loop188 ]
  %v206 = fadd float %v190, 1.000000e+00
  %v207 = fadd float %v187, %v206
  %v208 = fmul float %v193, %v207
  %v209 = fdiv float %v208, %v206
  %v210 = call float @llvm.roundeven.f32(float %v209)
  %v211 = fcmp olt float %v210, %v186
  br i1 %v211, label %loop188, label %done189

done189:                                          ; preds = %end199
  %v212 = fsub float %v210, %v193
  %v213 = fsub float %v186, %v212
  %v214 = fcmp ogt float %v192, %v213
  %v215 = select i1 %v214, float %v192, float %v213
  %v216 = fcmp uno float %v213, %v213
  %v217 = select i1 %v216, float %v192, float %v215
  %v218 = fcmp ult float %v217, 1.000000e+00
  %v219 = select i1 %v218, float 1.000000e+00, float %v217
  %v220 = fcmp olt float 0xC3E0000000000000, %v219
  %v221 = fptosi float %v219 to i64
  %v222 = freeze i64 %v221
  %v223 = select i1 %v220, i64 %v222, i64 -9223372036854775808
  %v224 = fcmp uno float %v219, %v219
  %v225 = fcmp ole float 0x43E0000000000000, %v219
  %v226 = select i1 %v225, i64 9223372036854775807, i64 %v223
  %v227 = select i1 %v224, i64 0, i64 %v226
  br label %end184

end184:                                           ; preds = %end171, %done189
  %slot1.13 = phi i32 [ %slot1.12, %done189 ], [ %slot1.10, %end171 ]
  %v228 = phi i64 [ %v227, %done189 ], [ 1, %end171 ]
  %v229 = call i64 @llvm.smin.i64(i64 %v228, i64 %v179)
  %v230 = add i64 %v164, %v229
  %v231 = sub i64 %v230, %v164
  %v232 = sub i64 %v231, 1
  %v233 = udiv i64 %v232, 1
  %v234 = add i64 %v233, 1
  %v235 = icmp slt i64 %v164, %v230
  br i1 %v235, label %loop239, label %end238

loop239:                                          ; preds = %end184, %done263
  %slot1.14 = phi i32 [ %slot1.15, %done263 ], [ %slot1.13, %end184 ]
  %v241 = phi i64 [ %v319, %done263 ], [ %v234, %end184 ]
  %v242 = phi i64 [ %v261, %done263 ], [ %v164, %end184 ]
  %v244 = phi float [ %v315, %done263 ], [ %v163, %end184 ]
  %v245 = call i64 @llvm.umin.i64(i64 %v241, i64 16384)
  %v246 = trunc i64 %v245 to i32
  %v247 = mul i32 %v246, 49
  %v249 = sub i32 %slot1.14, %v247
  %v250 = icmp slt i32 %v249, 0
  br i1 %v250, label %then251, label %end253, !prof !1

then251:                                          ; preds = %loop239
  %v254 = call preserve_allcc i32 @stops(ptr %poll)
  %v255 = icmp ne i32 %v254, 0
  br i1 %v255, label %common.ret, label %end253, !prof !1

end253:                                           ; preds = %loop239, %then251
  %slot1.15 = phi i32 [ 1048576, %then251 ], [ %v249, %loop239 ]
  %v260 = mul i64 %v245, 1
  %v261 = add i64 %v242, %v260
  br label %loop262

loop262:                                          ; preds = %loop262, %end253
  %v264 = phi i64 [ %v245, %end253 ], [ %v317, %loop262 ]
  %v265 = phi i64 [ %v242, %end253 ], [ %v316, %loop262 ]
  %v267 = phi float [ %v244, %end253 ], [ %v315, %loop262 ]
  %v268 = fdiv float %v20, %v267
  %v269 = fadd float %v267, %v268
  %v270 = fmul float %v269, 5.000000e-01
  %v271 = fdiv float %v20, %v270
  %v272 = fadd float %v270, %v271
  %v273 = fmul float %v272, 5.000000e-01
  %v274 = fdiv float %v20, %v273
  %v275 = fadd float %v273, %v274
  %v276 = fmul float %v275, 5.000000e-01
  %v277 = fdiv float %v20, %v276
  %v278 = fadd float %v276, %v277
  %v279 = fmul float %v278, 5.000000e-01
  %v280 = fdiv float %v20, %v279
  %v281 = fadd float %v279, %v280
  %v282 = fmul float %v281, 5.000000e-01
  %v283 = fdiv float %v20, %v282
  %v284 = fadd float %v282, %v283
  %v285 = fmul float %v284, 5.000000e-01
  %v286 = fdiv float %v20, %v285
  %v287 = fadd float %v285, %v286
  %v288 = fmul float %v287, 5.000000e-01
  %v289 = fdiv float %v20, %v288
  %v290 = fadd float %v288, %v289
  %v291 = fmul float %v290, 5.000000e-01
  %v292 = fdiv float %v20, %v291
  %v293 = fadd float %v291, %v292
  %v294 = fmul float %v293, 5.000000e-01
  %v295 = fdiv float %v20, %v294
  %v296 = fadd float %v294, %v295
  %v297 = fmul float %v296, 5.000000e-01
  %v298 = fdiv float %v20, %v297
  %v299 = fadd float %v297, %v298
  %v300 = fmul float %v299, 5.000000e-01
  %v301 = fdiv float %v20, %v300
  %v302 = fadd float %v300, %v301
  %v303 = fmul float %v302, 5.000000e-01
  %v304 = fdiv float %v20, %v303
  %v305 = fadd float %v303, %v304
  %v306 = fmul float %v305, 5.000000e-01
  %v307 = fdiv float %v20, %v306
  %v308 = fadd float %v306, %v307
  %v309 = fmul float %v308, 5.000000e-01
  %v310 = fdiv float %v20, %v309
  %v311 = fadd float %v309, %v310
  %v312 = fmul float %v311, 5.000000e-01
  %v313 = fdiv float %v20, %v312
  %v314 = fadd float %v312, %v313
  %v315 = fmul float %v314, 5.000000e-01
  %v316 = add nsw i64 %v265, 1
  %v317 = sub i64 %v264, 1
  %v318 = icmp ne i64 %v316, %v261
  br i1 %v318, label %loop262, label %done263

done263:                                          ; preds = %loop262
  %v319 = sub i64 %v241, %v245
  %v320 = icmp ne i64 %v319, 0
  %v321 = and i1 true, %v320
  br i1 %v321, label %loop239, label %end238

end238:                                           ; preds = %end184, %done263
  %slot1.16 = phi i32 [ %slot1.15, %done263 ], [ %slot1.13, %end184 ]
  %v322 = phi float [ %v315, %done263 ], [ %v163, %end184 ]
  %v323 = icmp slt i64 %v230, %v136
  %v324 = icmp slt i32 1, %v178
  %v325 = and i1 %v323, %v324
  br i1 %v325, label %then326, label %end328

then326:                                          ; preds = %end238
  %v329 = add i32 %v165, 1
  %v330 = getelementptr i64, ptr %v71, i32 %v329
  store i64 %v230, ptr %v330, align 8
  %v331 = getelementptr float, ptr %v22, i32 %v329
  store float %v322, ptr %v331, align 4
  br label %end328

end328:                                           ; preds = %end238, %then326
  %v332 = phi i32 [ %v329, %then326 ], [ %v165, %end238 ]
  br i1 %v323, label %loop161, label %end160

end160:                                           ; preds = %end146, %end328
  %slot1.17 = phi i32 [ %slot1.16, %end328 ], [ %slot1.8, %end146 ]
  %v333 = phi float [ %v322, %end328 ], [ %v154, %end146 ]
  %v334 = phi i32 [ %v332, %end328 ], [ %v138, %end146 ]
  %v335 = mul i64 %v136, 16
  %v336 = sub i64 %v67, %v335
  %v337 = call i64 @llvm.smin.i64(i64 %v336, i64 16)
  %v338 = trunc i64 %v337 to i32
  %v339 = icmp eq i32 %v338, 16
  br i1 %v339, label %then340, label %else341

then340:                                          ; preds = %end160
  %v343 = fdiv float %v20, %v333
  %v344 = fadd float %v333, %v343
  %v345 = fmul float %v344, 5.000000e-01
  %v346 = fdiv float %v20, %v345
  %v347 = fadd float %v345, %v346
  %v348 = fmul float %v347, 5.000000e-01
  %v349 = fdiv float %v20, %v348
  %v350 = fadd float %v348, %v349
  %v351 = fmul float %v350, 5.000000e-01
  %v352 = fdiv float %v20, %v351
  %v353 = fadd float %v351, %v352
  %v354 = fmul float %v353, 5.000000e-01
  %v355 = fdiv float %v20, %v354
  %v356 = fadd float %v354, %v355
  %v357 = fmul float %v356, 5.000000e-01
  %v358 = fdiv float %v20, %v357
  %v359 = fadd float %v357, %v358
  %v360 = fmul float %v359, 5.000000e-01
  %v361 = fdiv float %v20, %v360
  %v362 = fadd float %v360, %v361
  %v363 = fmul float %v362, 5.000000e-01
  %v364 = fdiv float %v20, %v363
  %v365 = fadd float %v363, %v364
  %v366 = fmul float %v365, 5.000000e-01
  %v367 = fdiv float %v20, %v366
  %v368 = fadd float %v366, %v367
  %v369 = fmul float %v368, 5.000000e-01
  %v370 = fdiv float %v20, %v369
  %v371 = fadd float %v369, %v370
  %v372 = fmul float %v371, 5.000000e-01
  %v373 = fdiv float %v20, %v372
  %v374 = fadd float %v372, %v373
  %v375 = fmul float %v374, 5.000000e-01
  %v376 = fdiv float %v20, %v375
  %v377 = fadd float %v375, %v376
  %v378 = fmul float %v377, 5.000000e-01
  %v379 = fdiv float %v20, %v378
  %v380 = fadd float %v378, %v379
  %v381 = fmul float %v380, 5.000000e-01
  %v382 = fdiv float %v20, %v381
  %v383 = fadd float %v381, %v382
  %v384 = fmul float %v383, 5.000000e-01
  %v385 = fdiv float %v20, %v384
  %v386 = fadd float %v384, %v385
  %v387 = fmul float %v386, 5.000000e-01
  %v388 = fdiv float %v20, %v387
  %v389 = fmul float %v140, 5.000000e-01
  %v390 = fdiv float 1.000000e+00, %v387
  %v391 = fcmp oeq float %v389, 0.000000e+00
  %v392 = call float @llvm.fma.f32(float %v389, float %v390, float %v139)
  %v393 = select i1 %v391, float %v139, float %v392
  %v394 = fmul float %v388, %v390
  %v395 = fneg float %v394
  %v396 = call float @llvm.fma.f32(float %v389, float %v395, float %v389)
  %v397 = select i1 %v391, float %v389, float %v396
  %v398 = fmul float %v397, 5.000000e-01
  %v399 = fdiv float 1.000000e+00, %v384
  %v400 = fcmp oeq float %v398, 0.000000e+00
  %v401 = call float @llvm.fma.f32(float %v398, float %v399, float %v393)
  %v402 = select i1 %v400, float %v393, float %v401
  %v403 = fmul float %v385, %v399
  %v404 = fneg float %v403
  %v405 = call float @llvm.fma.f32(float %v398, float %v404, float %v398)
  %v406 = select i1 %v400, float %v398, float %v405
  %v407 = fmul float %v406, 5.000000e-01
  %v408 = fdiv float 1.000000e+00, %v381
  %v409 = fcmp oeq float %v407, 0.000000e+00
  %v410 = call float @llvm.fma.f32(float %v407, float %v408, float %v402)
  %v411 = select i1 %v409, float %v402, float %v410
  %v412 = fmul float %v382, %v408
  %v413 = fneg float %v412
  %v414 = call float @llvm.fma.f32(float %v407, float %v413, float %v407)
  %v415 = select i1 %v409, float %v407, float %v414
  %v416 = fmul float %v415, 5.000000e-01
  %v417 = fdiv float 1.000000e+00, %v378
  %v418 = fcmp oeq float %v416, 0.000000e+00
  %v419 = call float @llvm.fma.f32(float %v416, float %v417, float %v411)
  %v420 = select i1 %v418, float %v411, float %v419
  %v421 = fmul float %v379, %v417
  %v422 = fneg float %v421
  %v423 = call float @llvm.fma.f32(float %v416, float %v422, float %v416)
  %v424 = select i1 %v418, float %v416, float %v423
  %v425 = fmul float %v424, 5.000000e-01
  %v426 = fdiv float 1.000000e+00, %v375
  %v427 = fcmp oeq float %v425, 0.000000e+00
  %v428 = call float @llvm.fma.f32(float %v425, float %v426, float %v420)
  %v429 = select i1 %v427, float %v420, float %v428
  %v430 = fmul float %v376, %v426
  %v431 = fneg float %v430
  %v432 = call float @llvm.fma.f32(float %v425, float %v431, float %v425)
  %v433 = select i1 %v427, float %v425, float %v432
  %v434 = fmul float %v433, 5.000000e-01
  %v435 = fdiv float 1.000000e+00, %v372
  %v436 = fcmp oeq float %v434, 0.000000e+00
  %v437 = call float @llvm.fma.f32(float %v434, float %v435, float %v429)
  %v438 = select i1 %v436, float %v429, float %v437
  %v439 = fmul float %v373, %v435
  %v440 = fneg float %v439
  %v441 = call float @llvm.fma.f32(float %v434, float %v440, float %v434)
  %v442 = select i1 %v436, float %v434, float %v441
  %v443 = fmul float %v442, 5.000000e-01
  %v444 = fdiv float 1.000000e+00, %v369
  %v445 = fcmp oeq float %v443, 0.000000e+00
  %v446 = call float @llvm.fma.f32(float %v443, float %v444, float %v438)
  %v447 = select i1 %v445, float %v438, float %v446
  %v448 = fmul float %v370, %v444
  %v449 = fneg float %v448
  %v450 = call float @llvm.fma.f32(float %v443, float %v449, float %v443)
  %v451 = select i1 %v445, float %v443, float %v450
  %v452 = fmul float %v451, 5.000000e-01
  %v453 = fdiv float 1.000000e+00, %v366
  %v454 = fcmp oeq float %v452, 0.000000e+00
  %v455 = call float @llvm.fma.f32(float %v452, float %v453, float %v447)
  %v456 = select i1 %v454, float %v447, float %v455
  %v457 = fmul float %v367, %v453
  %v458 = fneg float %v457
  %v459 = call float @llvm.fma.f32(float %v452, float %v458, float %v452)
  %v460 = select i1 %v454, float %v452, float %v459
  %v461 = fmul float %v460, 5.000000e-01
  %v462 = fdiv float 1.000000e+00, %v363
  %v463 = fcmp oeq float %v461, 0.000000e+00
  %v464 = call float @llvm.fma.f32(float %v461, float %v462, float %v456)
  %v465 = select i1 %v463, float %v456, float %v464
  %v466 = fmul float %v364, %v462
  %v467 = fneg float %v466
  %v468 = call float @llvm.fma.f32(float %v461, float %v467, float %v461)
  %v469 = select i1 %v463, float %v461, float %v468
  %v470 = fmul float %v469, 5.000000e-01
  %v471 = fdiv float 1.000000e+00, %v360
  %v472 = fcmp oeq float %v470, 0.000000e+00
  %v473 = call float @llvm.fma.f32(float %v470, float %v471, float %v465)
  %v474 = select i1 %v472, float %v465, float %v473
  %v475 = fmul float %v361, %v471
  %v476 = fneg float %v475
  %v477 = call float @llvm.fma.f32(float %v470, float %v476, float %v470)
  %v478 = select i1 %v472, float %v470, float %v477
  %v479 = fmul float %v478, 5.000000e-01
  %v480 = fdiv float 1.000000e+00, %v357
  %v481 = fcmp oeq float %v479, 0.000000e+00
  %v482 = call float @llvm.fma.f32(float %v479, float %v480, float %v474)
  %v483 = select i1 %v481, float %v474, float %v482
  %v484 = fmul float %v358, %v480
  %v485 = fneg float %v484
  %v486 = call float @llvm.fma.f32(float %v479, float %v485, float %v479)
  %v487 = select i1 %v481, float %v479, float %v486
  %v488 = fmul float %v487, 5.000000e-01
  %v489 = fdiv float 1.000000e+00, %v354
  %v490 = fcmp oeq float %v488, 0.000000e+00
  %v491 = call float @llvm.fma.f32(float %v488, float %v489, float %v483)
  %v492 = select i1 %v490, float %v483, float %v491
  %v493 = fmul float %v355, %v489
  %v494 = fneg float %v493
  %v495 = call float @llvm.fma.f32(float %v488, float %v494, float %v488)
  %v496 = select i1 %v490, float %v488, float %v495
  %v497 = fmul float %v496, 5.000000e-01
  %v498 = fdiv float 1.000000e+00, %v351
  %v499 = fcmp oeq float %v497, 0.000000e+00
  %v500 = call float @llvm.fma.f32(float %v497, float %v498, float %v492)
  %v501 = select i1 %v499, float %v492, float %v500
  %v502 = fmul float %v352, %v498
  %v503 = fneg float %v502
  %v504 = call float @llvm.fma.f32(float %v497, float %v503, float %v497)
  %v505 = select i1 %v499, float %v497, float %v504
  %v506 = fmul float %v505, 5.000000e-01
  %v507 = fdiv float 1.000000e+00, %v348
  %v508 = fcmp oeq float %v506, 0.000000e+00
  %v509 = call float @llvm.fma.f32(float %v506, float %v507, float %v501)
  %v510 = select i1 %v508, float %v501, float %v509
  %v511 = fmul float %v349, %v507
  %v512 = fneg float %v511
  %v513 = call float @llvm.fma.f32(float %v506, float %v512, float %v506)
  %v514 = select i1 %v508, float %v506, float %v513
  %v515 = fmul float %v514, 5.000000e-01
  %v516 = fdiv float 1.000000e+00, %v345
  %v517 = fcmp oeq float %v515, 0.000000e+00
  %v518 = call float @llvm.fma.f32(float %v515, float %v516, float %v510)
  %v519 = select i1 %v517, float %v510, float %v518
  %v520 = fmul float %v346, %v516
  %v521 = fneg float %v520
  %v522 = call float @llvm.fma.f32(float %v515, float %v521, float %v515)
  %v523 = select i1 %v517, float %v515, float %v522
  %v524 = fmul float %v523, 5.000000e-01
  %v525 = fdiv float 1.000000e+00, %v333
  %v526 = fcmp oeq float %v524, 0.000000e+00
  %v527 = call float @llvm.fma.f32(float %v524, float %v525, float %v519)
  %v528 = select i1 %v526, float %v519, float %v527
  %v529 = fmul float %v343, %v525
  %v530 = fneg float %v529
  %v531 = call float @llvm.fma.f32(float %v524, float %v530, float %v524)
  %v532 = select i1 %v526, float %v524, float %v531
  br label %end342

else341:                                          ; preds = %end160
  %v533 = getelementptr i8, ptr %workspace, i64 768
  %v534 = sub i32 %v338, 0
  %v535 = sub i32 %v534, 1
  %v536 = udiv i32 %v535, 1
  %v537 = add i32 %v536, 1
  %v538 = icmp slt i32 0, %v338
  br i1 %v538, label %loop542, label %end541

loop542:                                          ; preds = %else341, %done565
  %slot1.18 = phi i32 [ %slot1.19, %done565 ], [ %slot1.17, %else341 ]
  %v544 = phi i32 [ %v577, %done565 ], [ %v537, %else341 ]
  %v545 = phi i32 [ %v563, %done565 ], [ 0, %else341 ]
  %v547 = phi float [ %v572, %done565 ], [ %v333, %else341 ]
  %v548 = call i32 @llvm.umin.i32(i32 %v544, i32 16384)
  %v549 = mul i32 %v548, 5
  %v551 = sub i32 %slot1.18, %v549
  %v552 = icmp slt i32 %v551, 0
  br i1 %v552, label %then553, label %end555, !prof !1

then553:                                          ; preds = %loop542
  %v556 = call preserve_allcc i32 @stops(ptr %poll)
  %v557 = icmp ne i32 %v556, 0
  br i1 %v557, label %common.ret, label %end555, !prof !1

end555:                                           ; preds = %loop542, %then553
  %slot1.19 = phi i32 [ 1048576, %then553 ], [ %v551, %loop542 ]
  %v562 = mul i32 %v548, 1
  %v563 = add i32 %v545, %v562
  br label %loop564

loop564:                                          ; preds = %loop564, %end555
  %v566 = phi i32 [ %v548, %end555 ], [ %v575, %loop564 ]
  %v567 = phi i32 [ %v545, %end555 ], [ %v574, %loop564 ]
  %v569 = phi float [ %v547, %end555 ], [ %v572, %loop564 ]
  %v570 = fdiv float %v20, %v569
  %v571 = fadd float %v569, %v570
  %v572 = fmul float %v571, 5.000000e-01
  %v573 = getelementptr float, ptr %v533, i32 %v567
  store float %v569, ptr %v573, align 4
  %v574 = add nsw i32 %v567, 1
  %v575 = sub i32 %v566, 1
  %v576 = icmp ne i32 %v574, %v563
  br i1 %v576, label %loop564, label %done565

done565:                                          ; preds = %loop564
  %v577 = sub i32 %v544, %v548
  %v578 = icmp ne i32 %v577, 0
  %v579 = and i1 true, %v578
  br i1 %v579, label %loop542, label %end541

end541:                                           ; preds = %else341, %done565
  %slot1.20 = phi i32 [ %slot1.19, %done565 ], [ %slot1.17, %else341 ]
  %v581 = add i32 %v338, -1
  %v582 = sub i32 %v581, -1
  %v583 = sub i32 %v582, 1
  %v584 = udiv i32 %v583, 1
  %v585 = add i32 %v584, 1
  %v586 = icmp slt i32 -1, %v581
  br i1 %v586, label %loop590, label %end589

loop590:                                          ; preds = %end541, %done614
  %slot1.21 = phi i32 [ %slot1.22, %done614 ], [ %slot1.20, %end541 ]
  %v592 = phi i32 [ %v632, %done614 ], [ %v585, %end541 ]
  %v593 = phi i32 [ %v612, %done614 ], [ %v581, %end541 ]
  %v595 = phi float [ %v625, %done614 ], [ %v139, %end541 ]
  %v596 = phi float [ %v628, %done614 ], [ %v140, %end541 ]
  %v597 = call i32 @llvm.umin.i32(i32 %v592, i32 16384)
  %v598 = mul i32 %v597, 9
  %v600 = sub i32 %slot1.21, %v598
  %v601 = icmp slt i32 %v600, 0
  br i1 %v601, label %then602, label %end604, !prof !1

then602:                                          ; preds = %loop590
  %v605 = call preserve_allcc i32 @stops(ptr %poll)
  %v606 = icmp ne i32 %v605, 0
  br i1 %v606, label %common.ret, label %end604, !prof !1

end604:                                           ; preds = %loop590, %then602
  %slot1.22 = phi i32 [ 1048576, %then602 ], [ %v600, %loop590 ]
  %v611 = mul i32 %v597, -1
  %v612 = add i32 %v593, %v611
  br label %loop613

loop613:                                          ; preds = %loop613, %end604
  %v615 = phi i32 [ %v597, %end604 ], [ %v630, %loop613 ]
  %v616 = phi i32 [ %v593, %end604 ], [ %v629, %loop613 ]
  %v618 = phi float [ %v595, %end604 ], [ %v625, %loop613 ]
  %v619 = phi float [ %v596, %end604 ], [ %v628, %loop613 ]
  %v620 = getelementptr float, ptr %v533, i32 %v616
  %v621 = load float, ptr %v620, align 4
  %v622 = fmul float %v619, 5.000000e-01
  %v623 = fdiv float %v20, %v621
  %v624 = fdiv float 1.000000e+00, %v621
  %v625 = call float @llvm.fma.f32(float %v622, float %v624, float %v618)
  %v626 = fmul float %v623, %v624
  %v627 = fneg float %v626
  %v628 = call float @llvm.fma.f32(float %v622, float %v627, float %v622)
  %v629 = add nsw i32 %v616, -1
  %v630 = sub i32 %v615, 1
  %v631 = icmp ne i32 %v629, %v612
  br i1 %v631, label %loop613, label %done614

done614:                                          ; preds = %loop613
  %v632 = sub i32 %v592, %v597
  %v633 = icmp ne i32 %v632, 0
  %v634 = and i1 true, %v633
  br i1 %v634, label %loop590, label %end589

end589:                                           ; preds = %end541, %done614
  %slot1.23 = phi i32 [ %slot1.22, %done614 ], [ %slot1.20, %end541 ]
  %v635 = phi float [ %v625, %done614 ], [ %v139, %end541 ]
  %v636 = phi float [ %v628, %done614 ], [ %v140, %end541 ]
  %v637 = fadd float %v635, %v636
  %v638 = fcmp uno float %v637, %v637
  br i1 %v638, label %then639, label %end342

then639:                                          ; preds = %end589
  %v642 = sub i32 %v581, -1
  %v643 = sub i32 %v642, 1
  %v644 = udiv i32 %v643, 1
  %v645 = add i32 %v644, 1
  %v646 = icmp slt i32 -1, %v581
  br i1 %v646, label %loop650, label %end342

loop650:                                          ; preds = %then639, %done674
  %slot1.24 = phi i32 [ %slot1.25, %done674 ], [ %slot1.23, %then639 ]
  %v652 = phi i32 [ %v695, %done674 ], [ %v645, %then639 ]
  %v653 = phi i32 [ %v672, %done674 ], [ %v581, %then639 ]
  %v655 = phi float [ %v687, %done674 ], [ %v139, %then639 ]
  %v656 = phi float [ %v691, %done674 ], [ %v140, %then639 ]
  %v657 = call i32 @llvm.umin.i32(i32 %v652, i32 16384)
  %v658 = mul i32 %v657, 12
  %v660 = sub i32 %slot1.24, %v658
  %v661 = icmp slt i32 %v660, 0
  br i1 %v661, label %then662, label %end664, !prof !1

then662:                                          ; preds = %loop650
  %v665 = call preserve_allcc i32 @stops(ptr %poll)
  %v666 = icmp ne i32 %v665, 0
  br i1 %v666, label %common.ret, label %end664, !prof !1

end664:                                           ; preds = %loop650, %then662
  %slot1.25 = phi i32 [ 1048576, %then662 ], [ %v660, %loop650 ]
  %v671 = mul i32 %v657, -1
  %v672 = add i32 %v653, %v671
  br label %loop673

loop673:                                          ; preds = %loop673, %end664
  %v675 = phi i32 [ %v657, %end664 ], [ %v693, %loop673 ]
  %v676 = phi i32 [ %v653, %end664 ], [ %v692, %loop673 ]
  %v678 = phi float [ %v655, %end664 ], [ %v687, %loop673 ]
  %v679 = phi float [ %v656, %end664 ], [ %v691, %loop673 ]
  %v680 = getelementptr float, ptr %v533, i32 %v676
  %v681 = load float, ptr %v680, align 4
  %v682 = fmul float %v679, 5.000000e-01
  %v683 = fdiv float %v20, %v681
  %v684 = fdiv float 1.000000e+00, %v681
  %v685 = fcmp oeq float %v682, 0.000000e+00
  %v686 = call float @llvm.fma.f32(float %v682, float %v684, float %v678)
  %v687 = select i1 %v685, float %v678, float %v686
  %v688 = fmul float %v683, %v684
  %v689 = fneg float %v688
  %v690 = call float @llvm.fma.f32(float %v682, float %v689, float %v682)
  %v691 = select i1 %v685, float %v682, float %v690
  %v692 = add nsw i32 %v676, -1
  %v693 = sub i32 %v675, 1
  %v694 = icmp ne i32 %v692, %v672
  br i1 %v694, label %loop673, label %done674

done674:                                          ; preds = %loop673
  %v695 = sub i32 %v652, %v657
  %v696 = icmp ne i32 %v695, 0
  %v697 = and i1 true, %v696
  br i1 %v697, label %loop650, label %end342

end342:                                           ; preds = %then639, %done674, %end589, %then340
  %slot1.7 = phi i32 [ %slot1.17, %then340 ], [ %slot1.23, %then639 ], [ %slot1.25, %done674 ], [ %slot1.23, %end589 ]
  %v702 = phi float [ %v528, %then340 ], [ %v139, %then639 ], [ %v687, %done674 ], [ %v635, %end589 ]
  %v703 = phi float [ %v532, %then340 ], [ %v140, %then639 ], [ %v691, %done674 ], [ %v636, %end589 ]
  %v704 = getelementptr i64, ptr %v71, i32 %v334
  %v705 = load i64, ptr %v704, align 8
  %v706 = icmp eq i64 %v705, %v136
  %v707 = add i32 %v334, -1
  %v708 = select i1 %v706, i32 %v707, i32 %v334
  %v709 = add nsw i64 %v136, -1
  %v710 = sub i64 %v135, 1
  %v711 = icmp ne i64 %v709, -1
  br i1 %v711, label %loop133, label %end75

end75:                                            ; preds = %done24, %end342, %end89
  %slot1.29 = phi i32 [ %slot1.5, %end89 ], [ %slot1.7, %end342 ], [ %slot1.2, %done24 ]
  %v715 = phi float [ -0.000000e+00, %end89 ], [ %v702, %end342 ], [ -0.000000e+00, %done24 ]
  %v716 = phi float [ %v66, %end89 ], [ %v703, %end342 ], [ %v66, %done24 ]
  %v717 = fadd float %v715, %v716
  %v718 = getelementptr i8, ptr %block, i64 36
  %v719 = load i32, ptr %v718, align 4, !invariant.load !0
  %v720 = icmp ne i32 %v719, 0
  br i1 %v720, label %then721, label %end723

then721:                                          ; preds = %end75
  %v724 = getelementptr float, ptr %v18, i32 0
  %v725 = load float, ptr %v724, align 4
  %v726 = fadd float %v725, %v717
  %v727 = getelementptr float, ptr %v18, i32 0
  store float %v726, ptr %v727, align 4
  br label %end723

end723:                                           ; preds = %end75, %then721
  %v728 = getelementptr float, ptr %v15, i32 0
  store float 0.000000e+00, ptr %v728, align 4
  %v729 = add nuw i32 %v9, 1
  %v730 = icmp ult i32 %v729, %last
  br i1 %v730, label %loop7, label %common.ret
}

; Function Attrs: nounwind
define hidden void @k0_newton_adjoint.dense(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
entry:
  %slot7 = alloca i32, align 4
  %slot8 = alloca i32, align 4
  store i32 8064, ptr %slot8, align 4
  %v1 = and i32 %flag, 1
  %v2 = icmp ne i32 %v1, 0
  %v3 = and i32 %flag, 2
  %v4 = icmp ne i32 %v3, 0
  %v5 = getelementptr i8, ptr %workspace, i64 -64
  %v6 = select i1 %v4, ptr %v5, ptr null
  call void @llvm.x86.sse.stmxcsr(ptr %slot7)
  call void @llvm.x86.sse.ldmxcsr(ptr %slot8)
  br label %loop9

loop9:                                            ; preds = %end20, %entry
  %v11 = phi i32 [ %first, %entry ], [ %v14, %end20 ]
  %v12 = sub i32 %last, %v11
  %v13 = call i32 @llvm.umin.i32(i32 %v12, i32 4194304)
  %v14 = add i32 %v11, %v13
  %v15 = call preserve_allcc i32 @stops(ptr %v6)
  %v16 = icmp ne i32 %v15, 0
  %v17 = xor i1 %v16, true
  br i1 %v17, label %then18, label %end20, !prof !2

then18:                                           ; preds = %loop9
  call void @k0_newton_adjoint.dense.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fma.f32(float, float, float) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.roundeven.f32(float) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smax.i64(i64, i64) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smin.i64(i64, i64) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.umin.i64(i64, i64) #3

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #4

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #5

attributes #0 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #1 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nounwind }
attributes #5 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1, i32 1000}
!2 = !{!"branch_weights", i32 1000, i32 1}

; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #0 {
entry:
  %v1 = ptrtoint ptr %poll to i64
  %v2 = icmp ne i64 %v1, 0
  br i1 %v2, label %then3, label %end5

then3:                                            ; preds = %entry
  %v6 = load ptr, ptr %poll, align 8
  %v7 = call i32 %v6(ptr %poll)
  br label %end5

end5:                                             ; preds = %entry, %then3
  %v8 = phi i32 [ %v7, %then3 ], [ 0, %entry ]
  ret i32 %v8
}

; Function Attrs: noinline nounwind
define internal void @k0_newton_adjoint.strided.task(ptr noalias readonly align 8 dereferenceable(40) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #1 {
entry:
  %v3 = icmp ult i32 %first, %last
  br i1 %v3, label %loop7, label %common.ret

loop7:                                            ; preds = %entry, %end723
  %slot1.0 = phi i32 [ %slot1.29, %end723 ], [ 1048576, %entry ]
  %v9 = phi i32 [ %v729, %end723 ], [ %first, %entry ]
  %v10 = getelementptr i8, ptr %block, i64 8
  %v11 = load i64, ptr %v10, align 8, !invariant.load !0
  %v12 = inttoptr i64 %v11 to ptr
  %v13 = getelementptr i8, ptr %block, i64 16
  %v14 = load i64, ptr %v13, align 8, !invariant.load !0
  %v15 = inttoptr i64 %v14 to ptr
  %v16 = getelementptr i8, ptr %block, i64 24
  %v17 = load i64, ptr %v16, align 8, !invariant.load !0
  %v18 = inttoptr i64 %v17 to ptr
  %v19 = getelementptr float, ptr %v12, i64 0
  %v20 = load float, ptr %v19, align 4, !invariant.load !0
  %v21 = fmul float %v20, 0x3FF00418A0000000
  %v22 = getelementptr i8, ptr %workspace, i64 0
  br label %loop23

loop23:                                           ; preds = %end43, %loop7
  %slot1.1 = phi i32 [ %slot1.0, %loop7 ], [ %slot1.2, %end43 ]
  %v25 = phi i64 [ 16, %loop7 ], [ %v54, %end43 ]
  %v26 = phi i64 [ 0, %loop7 ], [ %v55, %end43 ]
  %v27 = phi float [ %v20, %loop7 ], [ %v64, %end43 ]
  %v29 = sub i32 %slot1.1, 22
  %v30 = icmp slt i32 %v29, 0
  br i1 %v30, label %then31, label %end33, !prof !1

then31:                                           ; preds = %loop23
  %v34 = call preserve_allcc i32 @stops(ptr %poll)
  %v35 = icmp ne i32 %v34, 0
  br i1 %v35, label %common.ret, label %end33, !prof !1

common.ret:                                       ; preds = %end723, %entry, %then662, %then602, %then553, %then251, %then197, %then169, %then144, %then100, %then31
  ret void

end33:                                            ; preds = %loop23, %then31
  %slot1.2 = phi i32 [ 1048576, %then31 ], [ %v29, %loop23 ]
  %v40 = icmp eq i64 %v26, %v25
  %v44 = icmp slt i64 %v26, 1024
  %or.cond = and i1 %v40, %v44
  br i1 %or.cond, label %then45, label %end43

then45:                                           ; preds = %end33
  %v48 = trunc i64 %v26 to i32
  %v49 = and i32 4, 31
  %v50 = ashr i32 %v48, %v49
  %v51 = getelementptr float, ptr %v22, i32 %v50
  store float %v27, ptr %v51, align 4
  %v52 = add i64 %v26, 16
  br label %end43

end43:                                            ; preds = %end33, %then45
  %v54 = phi i64 [ %v25, %end33 ], [ %v52, %then45 ]
  %v55 = add i64 %v26, 1
  %v56 = fmul float %v27, %v27
  %v57 = fcmp olt float %v21, %v56
  %v61 = fdiv float %v20, %v27
  %v62 = fadd float %v27, %v61
  %v63 = fmul float %v62, 5.000000e-01
  %v64 = select i1 %v57, float %v63, float %v27
  br i1 %v57, label %loop23, label %done24

done24:                                           ; preds = %end43
  %v65 = getelementptr float, ptr %v15, i64 0
  %v66 = load float, ptr %v65, align 4
  %v67 = add i64 %v55, -1
  %v68 = add i64 %v55, -2
  %v69 = and i64 4, 63
  %v70 = ashr i64 %v68, %v69
  %v71 = getelementptr i8, ptr %workspace, i64 256
  %v72 = icmp sle i64 0, %v70
  br i1 %v72, label %then73, label %end75

then73:                                           ; preds = %done24
  %v76 = getelementptr i64, ptr %v71, i32 0
  store i64 0, ptr %v76, align 8
  %v77 = getelementptr float, ptr %v22, i32 0
  store float %v20, ptr %v77, align 4
  %v78 = sub i64 126, %v70
  %v79 = call i64 @llvm.smin.i64(i64 %v70, i64 %v78)
  %v80 = call i64 @llvm.smax.i64(i64 %v79, i64 0)
  %v81 = trunc i64 %v80 to i32
  %v82 = sub i32 %v81, 0
  %v83 = sub i32 %v82, 1
  %v84 = udiv i32 %v83, 1
  %v85 = add i32 %v84, 1
  %v86 = icmp slt i32 0, %v81
  br i1 %v86, label %loop90, label %end89

loop90:                                           ; preds = %then73, %done112
  %slot1.3 = phi i32 [ %slot1.4, %done112 ], [ %slot1.2, %then73 ]
  %v92 = phi i32 [ %v122, %done112 ], [ %v85, %then73 ]
  %v93 = phi i32 [ %v110, %done112 ], [ 0, %then73 ]
  %v95 = call i32 @llvm.umin.i32(i32 %v92, i32 16384)
  %v96 = mul i32 %v95, 4
  %v98 = sub i32 %slot1.3, %v96
  %v99 = icmp slt i32 %v98, 0
  br i1 %v99, label %then100, label %end102, !prof !1

then100:                                          ; preds = %loop90
  %v103 = call preserve_allcc i32 @stops(ptr %poll)
  %v104 = icmp ne i32 %v103, 0
  br i1 %v104, label %common.ret, label %end102, !prof !1

end102:                                           ; preds = %loop90, %then100
  %slot1.4 = phi i32 [ 1048576, %then100 ], [ %v98, %loop90 ]
  %v109 = mul i32 %v95, 1
  %v110 = add i32 %v93, %v109
  br label %loop111

loop111:                                          ; preds = %loop111, %end102
  %v113 = phi i32 [ %v95, %end102 ], [ %v120, %loop111 ]
  %v114 = phi i32 [ %v93, %end102 ], [ %v119, %loop111 ]
  %v116 = add i32 %v114, 1
  %v117 = sext i32 %v116 to i64
  %v118 = getelementptr i64, ptr %v71, i32 %v116
  store i64 %v117, ptr %v118, align 8
  %v119 = add nsw i32 %v114, 1
  %v120 = sub i32 %v113, 1
  %v121 = icmp ne i32 %v119, %v110
  br i1 %v121, label %loop111, label %done112

done112:                                          ; preds = %loop111
  %v122 = sub i32 %v92, %v95
  %v123 = icmp ne i32 %v122, 0
  %v124 = and i1 true, %v123
  br i1 %v124, label %loop90, label %end89

end89:                                            ; preds = %then73, %done112
  %slot1.5 = phi i32 [ %slot1.4, %done112 ], [ %slot1.2, %then73 ]
  %v125 = sub i64 %v70, -1
  %v126 = sub i64 %v125, 1
  %v127 = udiv i64 %v126, 1
  %v128 = add i64 %v127, 1
  %v129 = icmp slt i64 -1, %v70
  br i1 %v129, label %loop133, label %end75

loop133:                                          ; preds = %end89, %end342
  %slot1.6 = phi i32 [ %slot1.7, %end342 ], [ %slot1.5, %end89 ]
  %v135 = phi i64 [ %v710, %end342 ], [ %v128, %end89 ]
  %v136 = phi i64 [ %v709, %end342 ], [ %v70, %end89 ]
  %v138 = phi i32 [ %v708, %end342 ], [ %v81, %end89 ]
  %v139 = phi float [ %v702, %end342 ], [ -0.000000e+00, %end89 ]
  %v140 = phi float [ %v703, %end342 ], [ %v66, %end89 ]
  %v142 = sub i32 %slot1.6, 220
  %v143 = icmp slt i32 %v142, 0
  br i1 %v143, label %then144, label %end146, !prof !1

then144:                                          ; preds = %loop133
  %v147 = call preserve_allcc i32 @stops(ptr %poll)
  %v148 = icmp ne i32 %v147, 0
  br i1 %v148, label %common.ret, label %end146, !prof !1

end146:                                           ; preds = %loop133, %then144
  %slot1.8 = phi i32 [ 1048576, %then144 ], [ %v142, %loop133 ]
  %v153 = getelementptr float, ptr %v22, i32 %v138
  %v154 = load float, ptr %v153, align 4
  %v155 = getelementptr i64, ptr %v71, i32 %v138
  %v156 = load i64, ptr %v155, align 8
  %v157 = icmp slt i64 %v156, %v136
  br i1 %v157, label %loop161, label %end160

loop161:                                          ; preds = %end146, %end328
  %slot1.9 = phi i32 [ %slot1.16, %end328 ], [ %slot1.8, %end146 ]
  %v163 = phi float [ %v322, %end328 ], [ %v154, %end146 ]
  %v164 = phi i64 [ %v230, %end328 ], [ %v156, %end146 ]
  %v165 = phi i32 [ %v332, %end328 ], [ %v138, %end146 ]
  %v167 = sub i32 %slot1.9, 35
  %v168 = icmp slt i32 %v167, 0
  br i1 %v168, label %then169, label %end171, !prof !1

then169:                                          ; preds = %loop161
  %v172 = call preserve_allcc i32 @stops(ptr %poll)
  %v173 = icmp ne i32 %v172, 0
  br i1 %v173, label %common.ret, label %end171, !prof !1

end171:                                           ; preds = %loop161, %then169
  %slot1.10 = phi i32 [ 1048576, %then169 ], [ %v167, %loop161 ]
  %v178 = sub i32 64, %v165
  %v179 = sub i64 %v136, %v164
  %v180 = sext i32 %v178 to i64
  %v181 = icmp slt i64 %v180, %v179
  br i1 %v181, label %then182, label %end184

then182:                                          ; preds = %end171
  %v185 = sitofp i64 %v179 to float
  %v186 = fadd float %v185, 1.000000e+00
  %v187 = sitofp i32 %v178 to float
  br label %loop188

loop188:                                          ; preds = %end199, %then182
  %slot1.11 = phi i32 [ %slot1.10, %then182 ], [ %slot1.12, %end199 ]
  %v190 = phi float [ 0.000000e+00, %then182 ], [ %v206, %end199 ]
  %v192 = phi float [ 0.000000e+00, %then182 ], [ %v193, %end199 ]
  %v193 = phi float [ 1.000000e+00, %then182 ], [ %v210, %end199 ]
  %v195 = sub i32 %slot1.11, 7
  %v196 = icmp slt i32 %v195, 0
  br i1 %v196, label %then197, label %end199, !prof !1

then197:                                          ; preds = %loop188
  %v200 = call preserve_allcc i32 @stops(ptr %poll)
  %v201 = icmp ne i32 %v200, 0
  br i1 %v201, label %common.ret, label %end199, !prof !1

end199:                                           ; preds = %loop188, %then197
  %slot1.12 = phi i32 [ 1048576, %then197 ], [ %v195, %loop188 ]
  %v206 = fadd float %v190, 1.000000e+00
  %v207 = fadd float %v187, %v206
  %v208 = fmul float %v193, %v207
  %v209 = fdiv float %v208, %v206
  %v210 = call float @llvm.roundeven.f32(float %v209)
  %v211 = fcmp olt float %v210, %v186
  br i1 %v211, label %loop188, label %done189

done189:                                          ; preds = %end199
  %v212 = fsub float %v210, %v193
  %v213 = fsub float %v186, %v212
  %v214 = fcmp ogt float %v192, %v213
  %v215 = select i1 %v214, float %v192, float %v213
  %v216 = fcmp uno float %v213, %v213
  %v217 = select i1 %v216, float %v192, float %v215
  %v218 = fcmp ult float %v217, 1.000000e+00
  %v219 = select i1 %v218, float 1.000000e+00, float %v217
  %v220 = fcmp olt float 0xC3E0000000000000, %v219
  %v221 = fptosi float %v219 to i64
  %v222 = freeze i64 %v221
  %v223 = select i1 %v220, i64 %v222, i64 -9223372036854775808
  %v224 = fcmp uno float %v219, %v219
  %v225 = fcmp ole float 0x43E0000000000000, %v219
  %v226 = select i1 %v225, i64 9223372036854775807, i64 %v223
  %v227 = select i1 %v224, i64 0, i64 %v226
  br label %end184

end184:                                           ; preds = %end171, %done189
  %slot1.13 = phi i32 [ %slot1.12, %done189 ], [ %slot1.10, %end171 ]
  %v228 = phi i64 [ %v227, %done189 ], [ 1, %end171 ]
  %v229 = call i64 @llvm.smin.i64(i64 %v228, i64 %v179)
  %v230 = add i64 %v164, %v229
  %v231 = sub i64 %v230, %v164
  %v232 = sub i64 %v231, 1
  %v233 = udiv i64 %v232, 1
  %v234 = add i64 %v233, 1
  %v235 = icmp slt i64 %v164, %v230
  br i1 %v235, label %loop239, label %end238

loop239:                                          ; preds = %end184, %done263
  %slot1.14 = phi i32 [ %slot1.15, %done263 ], [ %slot1.13, %end184 ]
  %v241 = phi i64 [ %v319, %done263 ], [ %v234, %end184 ]
  %v242 = phi i64 [ %v261, %done263 ], [ %v164, %end184 ]
  %v244 = phi float [ %v315, %done263 ], [ %v163, %end184 ]
  %v245 = call i64 @llvm.umin.i64(i64 %v241, i64 16384)
  %v246 = trunc i64 %v245 to i32
  %v247 = mul i32 %v246, 49
  %v249 = sub i32 %slot1.14, %v247
  %v250 = icmp slt i32 %v249, 0
  br i1 %v250, label %then251, label %end253, !prof !1

then251:                                          ; preds = %loop239
  %v254 = call preserve_allcc i32 @stops(ptr %poll)
  %v255 = icmp ne i32 %v254, 0
  br i1 %v255, label %common.ret, label %end253, !prof !1

end253:                                           ; preds = %loop239, %then251
  %slot1.15 = phi i32 [ 1048576, %then251 ], [ %v249, %loop239 ]
  %v260 = mul i64 %v245, 1
  %v261 = add i64 %v242, %v260
  br label %loop262

loop262:                                          ; preds = %loop262, %end253
  %v264 = phi i64 [ %v245, %end253 ], [ %v317, %loop262 ]
  %v265 = phi i64 [ %v242, %end253 ], [ %v316, %loop262 ]
  %v267 = phi float [ %v244, %end253 ], [ %v315, %loop262 ]
  %v268 = fdiv float %v20, %v267
  %v269 = fadd float %v267, %v268
  %v270 = fmul float %v269, 5.000000e-01
  %v271 = fdiv float %v20, %v270
  %v272 = fadd float %v270, %v271
  %v273 = fmul float %v272, 5.000000e-01
  %v274 = fdiv float %v20, %v273
  %v275 = fadd float %v273, %v274
  %v276 = fmul float %v275, 5.000000e-01
  %v277 = fdiv float %v20, %v276
  %v278 = fadd float %v276, %v277
  %v279 = fmul float %v278, 5.000000e-01
  %v280 = fdiv float %v20, %v279
  %v281 = fadd float %v279, %v280
  %v282 = fmul float %v281, 5.000000e-01
  %v283 = fdiv float %v20, %v282
  %v284 = fadd float %v282, %v283
  %v285 = fmul float %v284, 5.000000e-01
  %v286 = fdiv float %v20, %v285
  %v287 = fadd float %v285, %v286
  %v288 = fmul float %v287, 5.000000e-01
  %v289 = fdiv float %v20, %v288
  %v290 = fadd float %v288, %v289
  %v291 = fmul float %v290, 5.000000e-01
  %v292 = fdiv float %v20, %v291
  %v293 = fadd float %v291, %v292
  %v294 = fmul float %v293, 5.000000e-01
  %v295 = fdiv float %v20, %v294
  %v296 = fadd float %v294, %v295
  %v297 = fmul float %v296, 5.000000e-01
  %v298 = fdiv float %v20, %v297
  %v299 = fadd float %v297, %v298
  %v300 = fmul float %v299, 5.000000e-01
  %v301 = fdiv float %v20, %v300
  %v302 = fadd float %v300, %v301
  %v303 = fmul float %v302, 5.000000e-01
  %v304 = fdiv float %v20, %v303
  %v305 = fadd float %v303, %v304
  %v306 = fmul float %v305, 5.000000e-01
  %v307 = fdiv float %v20, %v306
  %v308 = fadd float %v306, %v307
  %v309 = fmul float %v308, 5.000000e-01
  %v310 = fdiv float %v20, %v309
  %v311 = fadd float %v309, %v310
  %v312 = fmul float %v311, 5.000000e-01
  %v313 = fdiv float %v20, %v312
  %v314 = fadd float %v312, %v313
  %v315 = fmul float %v314, 5.000000e-01
  %v316 = add nsw i64 %v265, 1
  %v317 = sub i64 %v264, 1
  %v318 = icmp ne i64 %v316, %v261
  br i1 %v318, label %loop262, label %done263

done263:                                          ; preds = %loop262
  %v319 = sub i64 %v241, %v245
  %v320 = icmp ne i64 %v319, 0
  %v321 = and i1 true, %v320
  br i1 %v321, label %loop239, label %end238

end238:                                           ; preds = %end184, %done263
  %slot1.16 = phi i32 [ %slot1.15, %done263 ], [ %slot1.13, %end184 ]
  %v322 = phi float [ %v315, %done263 ], [ %v163, %end184 ]
  %v323 = icmp slt i64 %v230, %v136
  %v324 = icmp slt i32 1, %v178
  %v325 = and i1 %v323, %v324
  br i1 %v325, label %then326, label %end328

then326:                                          ; preds = %end238
  %v329 = add i32 %v165, 1
  %v330 = getelementptr i64, ptr %v71, i32 %v329
  store i64 %v230, ptr %v330, align 8
  %v331 = getelementptr float, ptr %v22, i32 %v329
  store float %v322, ptr %v331, align 4
  br label %end328

end328:                                           ; preds = %end238, %then326
  %v332 = phi i32 [ %v329, %then326 ], [ %v165, %end238 ]
  br i1 %v323, label %loop161, label %end160

end160:                                           ; preds = %end146, %end328
  %slot1.17 = phi i32 [ %slot1.16, %end328 ], [ %slot1.8, %end146 ]
  %v333 = phi float [ %v322, %end328 ], [ %v154, %end146 ]
  %v334 = phi i32 [ %v332, %end328 ], [ %v138, %end146 ]
  %v335 = mul i64 %v136, 16
  %v336 = sub i64 %v67, %v335
  %v337 = call i64 @llvm.smin.i64(i64 %v336, i64 16)
  %v338 = trunc i64 %v337 to i32
  %v339 = icmp eq i32 %v338, 16
  br i1 %v339, label %then340, label %else341

then340:                                          ; preds = %end160
  %v343 = fdiv float %v20, %v333
  %v344 = fadd float %v333, %v343
  %v345 = fmul float %v344, 5.000000e-01
  %v346 = fdiv float %v20, %v345
  %v347 = fadd float %v345, %v346
  %v348 = fmul float %v347, 5.000000e-01
  %v349 = fdiv float %v20, %v348
  %v350 = fadd float %v348, %v349
  %v351 = fmul float %v350, 5.000000e-01
  %v352 = fdiv float %v20, %v351
  %v353 = fadd float %v351, %v352
  %v354 = fmul float %v353, 5.000000e-01
  %v355 = fdiv float %v20, %v354
  %v356 = fadd float %v354, %v355
  %v357 = fmul float %v356, 5.000000e-01
  %v358 = fdiv float %v20, %v357
  %v359 = fadd float %v357, %v358
  %v360 = fmul float %v359, 5.000000e-01
  %v361 = fdiv float %v20, %v360
  %v362 = fadd float %v360, %v361
  %v363 = fmul float %v362, 5.000000e-01
  %v364 = fdiv float %v20, %v363
  %v365 = fadd float %v363, %v364
  %v366 = fmul float %v365, 5.000000e-01
  %v367 = fdiv float %v20, %v366
  %v368 = fadd float %v366, %v367
  %v369 = fmul float %v368, 5.000000e-01
  %v370 = fdiv float %v20, %v369
  %v371 = fadd float %v369, %v370
  %v372 = fmul float %v371, 5.000000e-01
  %v373 = fdiv float %v20, %v372
  %v374 = fadd float %v372, %v373
  %v375 = fmul float %v374, 5.000000e-01
  %v376 = fdiv float %v20, %v375
  %v377 = fadd float %v375, %v376
  %v378 = fmul float %v377, 5.000000e-01
  %v379 = fdiv float %v20, %v378
  %v380 = fadd float %v378, %v379
  %v381 = fmul float %v380, 5.000000e-01
  %v382 = fdiv float %v20, %v381
  %v383 = fadd float %v381, %v382
  %v384 = fmul float %v383, 5.000000e-01
  %v385 = fdiv float %v20, %v384
  %v386 = fadd float %v384, %v385
  %v387 = fmul float %v386, 5.000000e-01
  %v388 = fdiv float %v20, %v387
  %v389 = fmul float %v140, 5.000000e-01
  %v390 = fdiv float 1.000000e+00, %v387
  %v391 = fcmp oeq float %v389, 0.000000e+00
  %v392 = call float @llvm.fma.f32(float %v389, float %v390, float %v139)
  %v393 = select i1 %v391, float %v139, float %v392
  %v394 = fmul float %v388, %v390
  %v395 = fneg float %v394
  %v396 = call float @llvm.fma.f32(float %v389, float %v395, float %v389)
  %v397 = select i1 %v391, float %v389, float %v396
  %v398 = fmul float %v397, 5.000000e-01
  %v399 = fdiv float 1.000000e+00, %v384
  %v400 = fcmp oeq float %v398, 0.000000e+00
  %v401 = call float @llvm.fma.f32(float %v398, float %v399, float %v393)
  %v402 = select i1 %v400, float %v393, float %v401
  %v403 = fmul float %v385, %v399
  %v404 = fneg float %v403
  %v405 = call float @llvm.fma.f32(float %v398, float %v404, float %v398)
  %v406 = select i1 %v400, float %v398, float %v405
  %v407 = fmul float %v406, 5.000000e-01
  %v408 = fdiv float 1.000000e+00, %v381
  %v409 = fcmp oeq float %v407, 0.000000e+00
  %v410 = call float @llvm.fma.f32(float %v407, float %v408, float %v402)
  %v411 = select i1 %v409, float %v402, float %v410
  %v412 = fmul float %v382, %v408
  %v413 = fneg float %v412
  %v414 = call float @llvm.fma.f32(float %v407, float %v413, float %v407)
  %v415 = select i1 %v409, float %v407, float %v414
  %v416 = fmul float %v415, 5.000000e-01
  %v417 = fdiv float 1.000000e+00, %v378
  %v418 = fcmp oeq float %v416, 0.000000e+00
  %v419 = call float @llvm.fma.f32(float %v416, float %v417, float %v411)
  %v420 = select i1 %v418, float %v411, float %v419
  %v421 = fmul float %v379, %v417
  %v422 = fneg float %v421
  %v423 = call float @llvm.fma.f32(float %v416, float %v422, float %v416)
  %v424 = select i1 %v418, float %v416, float %v423
  %v425 = fmul float %v424, 5.000000e-01
  %v426 = fdiv float 1.000000e+00, %v375
  %v427 = fcmp oeq float %v425, 0.000000e+00
  %v428 = call float @llvm.fma.f32(float %v425, float %v426, float %v420)
  %v429 = select i1 %v427, float %v420, float %v428
  %v430 = fmul float %v376, %v426
  %v431 = fneg float %v430
  %v432 = call float @llvm.fma.f32(float %v425, float %v431, float %v425)
  %v433 = select i1 %v427, float %v425, float %v432
  %v434 = fmul float %v433, 5.000000e-01
  %v435 = fdiv float 1.000000e+00, %v372
  %v436 = fcmp oeq float %v434, 0.000000e+00
  %v437 = call float @llvm.fma.f32(float %v434, float %v435, float %v429)
  %v438 = select i1 %v436, float %v429, float %v437
  %v439 = fmul float %v373, %v435
  %v440 = fneg float %v439
  %v441 = call float @llvm.fma.f32(float %v434, float %v440, float %v434)
  %v442 = select i1 %v436, float %v434, float %v441
  %v443 = fmul float %v442, 5.000000e-01
  %v444 = fdiv float 1.000000e+00, %v369
  %v445 = fcmp oeq float %v443, 0.000000e+00
  %v446 = call float @llvm.fma.f32(float %v443, float %v444, float %v438)
  %v447 = select i1 %v445, float %v438, float %v446
  %v448 = fmul float %v370, %v444
  %v449 = fneg float %v448
  %v450 = call float @llvm.fma.f32(float %v443, float %v449, float %v443)
  %v451 = select i1 %v445, float %v443, float %v450
  %v452 = fmul float %v451, 5.000000e-01
  %v453 = fdiv float 1.000000e+00, %v366
  %v454 = fcmp oeq float %v452, 0.000000e+00
  %v455 = call float @llvm.fma.f32(float %v452, float %v453, float %v447)
  %v456 = select i1 %v454, float %v447, float %v455
  %v457 = fmul float %v367, %v453
  %v458 = fneg float %v457
  %v459 = call float @llvm.fma.f32(float %v452, float %v458, float %v452)
  %v460 = select i1 %v454, float %v452, float %v459
  %v461 = fmul float %v460, 5.000000e-01
  %v462 = fdiv float 1.000000e+00, %v363
  %v463 = fcmp oeq float %v461, 0.000000e+00
  %v464 = call float @llvm.fma.f32(float %v461, float %v462, float %v456)
  %v465 = select i1 %v463, float %v456, float %v464
  %v466 = fmul float %v364, %v462
  %v467 = fneg float %v466
  %v468 = call float @llvm.fma.f32(float %v461, float %v467, float %v461)
  %v469 = select i1 %v463, float %v461, float %v468
  %v470 = fmul float %v469, 5.000000e-01
  %v471 = fdiv float 1.000000e+00, %v360
  %v472 = fcmp oeq float %v470, 0.000000e+00
  %v473 = call float @llvm.fma.f32(float %v470, float %v471, float %v465)
  %v474 = select i1 %v472, float %v465, float %v473
  %v475 = fmul float %v361, %v471
  %v476 = fneg float %v475
  %v477 = call float @llvm.fma.f32(float %v470, float %v476, float %v470)
  %v478 = select i1 %v472, float %v470, float %v477
  %v479 = fmul float %v478, 5.000000e-01
  %v480 = fdiv float 1.000000e+00, %v357
  %v481 = fcmp oeq float %v479, 0.000000e+00
  %v482 = call float @llvm.fma.f32(float %v479, float %v480, float %v474)
  %v483 = select i1 %v481, float %v474, float %v482
  %v484 = fmul float %v358, %v480
  %v485 = fneg float %v484
  %v486 = call float @llvm.fma.f32(float %v479, float %v485, float %v479)
  %v487 = select i1 %v481, float %v479, float %v486
  %v488 = fmul float %v487, 5.000000e-01
  %v489 = fdiv float 1.000000e+00, %v354
  %v490 = fcmp oeq float %v488, 0.000000e+00
  %v491 = call float @llvm.fma.f32(float %v488, float %v489, float %v483)
  %v492 = select i1 %v490, float %v483, float %v491
  %v493 = fmul float %v355, %v489
  %v494 = fneg float %v493
  %v495 = call float @llvm.fma.f32(float %v488, float %v494, float %v488)
  %v496 = select i1 %v490, float %v488, float %v495
  %v497 = fmul float %v496, 5.000000e-01
  %v498 = fdiv float 1.000000e+00, %v351
  %v499 = fcmp oeq float %v497, 0.000000e+00
  %v500 = call float @llvm.fma.f32(float %v497, float %v498, float %v492)
  %v501 = select i1 %v499, float %v492, float %v500
  %v502 = fmul float %v352, %v498
  %v503 = fneg float %v502
  %v504 = call float @llvm.fma.f32(float %v497, float %v503, float %v497)
  %v505 = select i1 %v499, float %v497, float %v504
  %v506 = fmul float %v505, 5.000000e-01
  %v507 = fdiv float 1.000000e+00, %v348
  %v508 = fcmp oeq float %v506, 0.000000e+00
  %v509 = call float @llvm.fma.f32(float %v506, float %v507, float %v501)
  %v510 = select i1 %v508, float %v501, float %v509
  %v511 = fmul float %v349, %v507
  %v512 = fneg float %v511
  %v513 = call float @llvm.fma.f32(float %v506, float %v512, float %v506)
  %v514 = select i1 %v508, float %v506, float %v513
  %v515 = fmul float %v514, 5.000000e-01
  %v516 = fdiv float 1.000000e+00, %v345
  %v517 = fcmp oeq float %v515, 0.000000e+00
  %v518 = call float @llvm.fma.f32(float %v515, float %v516, float %v510)
  %v519 = select i1 %v517, float %v510, float %v518
  %v520 = fmul float %v346, %v516
  %v521 = fneg float %v520
  %v522 = call float @llvm.fma.f32(float %v515, float %v521, float %v515)
  %v523 = select i1 %v517, float %v515, float %v522
  %v524 = fmul float %v523, 5.000000e-01
  %v525 = fdiv float 1.000000e+00, %v333
  %v526 = fcmp oeq float %v524, 0.000000e+00
  %v527 = call float @llvm.fma.f32(float %v524, float %v525, float %v519)
  %v528 = select i1 %v526, float %v519, float %v527
  %v529 = fmul float %v343, %v525
  %v530 = fneg float %v529
  %v531 = call float @llvm.fma.f32(float %v524, float %v530, float %v524)
  %v532 = select i1 %v526, float %v524, float %v531
  br label %end342

else341:                                          ; preds = %end160
  %v533 = getelementptr i8, ptr %workspace, i64 768
  %v534 = sub i32 %v338, 0
  %v535 = sub i32 %v534, 1
  %v536 = udiv i32 %v535, 1
  %v537 = add i32 %v536, 1
  %v538 = icmp slt i32 0, %v338
  br i1 %v538, label %loop542, label %end541

loop542:                                          ; preds = %else341, %done565
  %slot1.18 = phi i32 [ %slot1.19, %done565 ], [ %slot1.17, %else341 ]
  %v544 = phi i32 [ %v577, %done565 ], [ %v537, %else341 ]
  %v545 = phi i32 [ %v563, %done565 ], [ 0, %else341 ]
  %v547 = phi float [ %v572, %done565 ], [ %v333, %else341 ]
  %v548 = call i32 @llvm.umin.i32(i32 %v544, i32 16384)
  %v549 = mul i32 %v548, 5
  %v551 = sub i32 %slot1.18, %v549
  %v552 = icmp slt i32 %v551, 0
  br i1 %v552, label %then553, label %end555, !prof !1

then553:                                          ; preds = %loop542
  %v556 = call preserve_allcc i32 @stops(ptr %poll)
  %v557 = icmp ne i32 %v556, 0
  br i1 %v557, label %common.ret, label %end555, !prof !1

end555:                                           ; preds = %loop542, %then553
  %slot1.19 = phi i32 [ 1048576, %then553 ], [ %v551, %loop542 ]
  %v562 = mul i32 %v548, 1
  %v563 = add i32 %v545, %v562
  br label %loop564

loop564:                                          ; preds = %loop564, %end555
  %v566 = phi i32 [ %v548, %end555 ], [ %v575, %loop564 ]
  %v567 = phi i32 [ %v545, %end555 ], [ %v574, %loop564 ]
  %v569 = phi float [ %v547, %end555 ], [ %v572, %loop564 ]
  %v570 = fdiv float %v20, %v569
  %v571 = fadd float %v569, %v570
  %v572 = fmul float %v571, 5.000000e-01
  %v573 = getelementptr float, ptr %v533, i32 %v567
  store float %v569, ptr %v573, align 4
  %v574 = add nsw i32 %v567, 1
  %v575 = sub i32 %v566, 1
  %v576 = icmp ne i32 %v574, %v563
  br i1 %v576, label %loop564, label %done565

done565:                                          ; preds = %loop564
  %v577 = sub i32 %v544, %v548
  %v578 = icmp ne i32 %v577, 0
  %v579 = and i1 true, %v578
  br i1 %v579, label %loop542, label %end541

end541:                                           ; preds = %else341, %done565
  %slot1.20 = phi i32 [ %slot1.19, %done565 ], [ %slot1.17, %else341 ]
  %v581 = add i32 %v338, -1
  %v582 = sub i32 %v581, -1
  %v583 = sub i32 %v582, 1
  %v584 = udiv i32 %v583, 1
  %v585 = add i32 %v584, 1
  %v586 = icmp slt i32 -1, %v581
  br i1 %v586, label %loop590, label %end589

loop590:                                          ; preds = %end541, %done614
  %slot1.21 = phi i32 [ %slot1.22, %done614 ], [ %slot1.20, %end541 ]
  %v592 = phi i32 [ %v632, %done614 ], [ %v585, %end541 ]
  %v593 = phi i32 [ %v612, %done614 ], [ %v581, %end541 ]
  %v595 = phi float [ %v625, %done614 ], [ %v139, %end541 ]
  %v596 = phi float [ %v628, %done614 ], [ %v140, %end541 ]
  %v597 = call i32 @llvm.umin.i32(i32 %v592, i32 16384)
  %v598 = mul i32 %v597, 9
  %v600 = sub i32 %slot1.21, %v598
  %v601 = icmp slt i32 %v600, 0
  br i1 %v601, label %then602, label %end604, !prof !1

then602:                                          ; preds = %loop590
  %v605 = call preserve_allcc i32 @stops(ptr %poll)
  %v606 = icmp ne i32 %v605, 0
  br i1 %v606, label %common.ret, label %end604, !prof !1

end604:                                           ; preds = %loop590, %then602
  %slot1.22 = phi i32 [ 1048576, %then602 ], [ %v600, %loop590 ]
  %v611 = mul i32 %v597, -1
  %v612 = add i32 %v593, %v611
  br label %loop613

loop613:                                          ; preds = %loop613, %end604
  %v615 = phi i32 [ %v597, %end604 ], [ %v630, %loop613 ]
  %v616 = phi i32 [ %v593, %end604 ], [ %v629, %loop613 ]
  %v618 = phi float [ %v595, %end604 ], [ %v625, %loop613 ]
  %v619 = phi float [ %v596, %end604 ], [ %v628, %loop613 ]
  %v620 = getelementptr float, ptr %v533, i32 %v616
  %v621 = load float, ptr %v620, align 4
  %v622 = fmul float %v619, 5.000000e-01
  %v623 = fdiv float %v20, %v621
  %v624 = fdiv float 1.000000e+00, %v621
  %v625 = call float @llvm.fma.f32(float %v622, float %v624, float %v618)
  %v626 = fmul float %v623, %v624
  %v627 = fneg float %v626
  %v628 = call float @llvm.fma.f32(float %v622, float %v627, float %v622)
  %v629 = add nsw i32 %v616, -1
  %v630 = sub i32 %v615, 1
  %v631 = icmp ne i32 %v629, %v612
  br i1 %v631, label %loop613, label %done614

done614:                                          ; preds = %loop613
  %v632 = sub i32 %v592, %v597
  %v633 = icmp ne i32 %v632, 0
  %v634 = and i1 true, %v633
  br i1 %v634, label %loop590, label %end589

end589:                                           ; preds = %end541, %done614
  %slot1.23 = phi i32 [ %slot1.22, %done614 ], [ %slot1.20, %end541 ]
  %v635 = phi float [ %v625, %done614 ], [ %v139, %end541 ]
  %v636 = phi float [ %v628, %done614 ], [ %v140, %end541 ]
  %v637 = fadd float %v635, %v636
  %v638 = fcmp uno float %v637, %v637
  br i1 %v638, label %then639, label %end342

then639:                                          ; preds = %end589
  %v642 = sub i32 %v581, -1
  %v643 = sub i32 %v642, 1
  %v644 = udiv i32 %v643, 1
  %v645 = add i32 %v644, 1
  %v646 = icmp slt i32 -1, %v581
  br i1 %v646, label %loop650, label %end342

loop650:                                          ; preds = %then639, %done674
  %slot1.24 = phi i32 [ %slot1.25, %done674 ], [ %slot1.23, %then639 ]
  %v652 = phi i32 [ %v695, %done674 ], [ %v645, %then639 ]
  %v653 = phi i32 [ %v672, %done674 ], [ %v581, %then639 ]
  %v655 = phi float [ %v687, %done674 ], [ %v139, %then639 ]
  %v656 = phi float [ %v691, %done674 ], [ %v140, %then639 ]
  %v657 = call i32 @llvm.umin.i32(i32 %v652, i32 16384)
  %v658 = mul i32 %v657, 12
  %v660 = sub i32 %slot1.24, %v658
  %v661 = icmp slt i32 %v660, 0
  br i1 %v661, label %then662, label %end664, !prof !1

then662:                                          ; preds = %loop650
  %v665 = call preserve_allcc i32 @stops(ptr %poll)
  %v666 = icmp ne i32 %v665, 0
  br i1 %v666, label %common.ret, label %end664, !prof !1

end664:                                           ; preds = %loop650, %then662
  %slot1.25 = phi i32 [ 1048576, %then662 ], [ %v660, %loop650 ]
  %v671 = mul i32 %v657, -1
  %v672 = add i32 %v653, %v671
  br label %loop673

loop673:                                          ; preds = %loop673, %end664
  %v675 = phi i32 [ %v657, %end664 ], [ %v693, %loop673 ]
  %v676 = phi i32 [ %v653, %end664 ], [ %v692, %loop673 ]
  %v678 = phi float [ %v655, %end664 ], [ %v687, %loop673 ]
  %v679 = phi float [ %v656, %end664 ], [ %v691, %loop673 ]
  %v680 = getelementptr float, ptr %v533, i32 %v676
  %v681 = load float, ptr %v680, align 4
  %v682 = fmul float %v679, 5.000000e-01
  %v683 = fdiv float %v20, %v681
  %v684 = fdiv float 1.000000e+00, %v681
  %v685 = fcmp oeq float %v682, 0.000000e+00
  %v686 = call float @llvm.fma.f32(float %v682, float %v684, float %v678)
  %v687 = select i1 %v685, float %v678, float %v686
  %v688 = fmul float %v683, %v684
  %v689 = fneg float %v688
  %v690 = call float @llvm.fma.f32(float %v682, float %v689, float %v682)
  %v691 = select i1 %v685, float %v682, float %v690
  %v692 = add nsw i32 %v676, -1
  %v693 = sub i32 %v675, 1
  %v694 = icmp ne i32 %v692, %v672
  br i1 %v694, label %loop673, label %done674

done674:                                          ; preds = %loop673
  %v695 = sub i32 %v652, %v657
  %v696 = icmp ne i32 %v695, 0
  %v697 = and i1 true, %v696
  br i1 %v697, label %loop650, label %end342

end342:                                           ; preds = %then639, %done674, %end589, %then340
  %slot1.7 = phi i32 [ %slot1.17, %then340 ], [ %slot1.23, %then639 ], [ %slot1.25, %done674 ], [ %slot1.23, %end589 ]
  %v702 = phi float [ %v528, %then340 ], [ %v139, %then639 ], [ %v687, %done674 ], [ %v635, %end589 ]
  %v703 = phi float [ %v532, %then340 ], [ %v140, %then639 ], [ %v691, %done674 ], [ %v636, %end589 ]
  %v704 = getelementptr i64, ptr %v71, i32 %v334
  %v705 = load i64, ptr %v704, align 8
  %v706 = icmp eq i64 %v705, %v136
  %v707 = add i32 %v334, -1
  %v708 = select i1 %v706, i32 %v707, i32 %v334
  %v709 = add nsw i64 %v136, -1
  %v710 = sub i64 %v135, 1
  %v711 = icmp ne i64 %v709, -1
  br i1 %v711, label %loop133, label %end75

end75:                                            ; preds = %done24, %end342, %end89
  %slot1.29 = phi i32 [ %slot1.5, %end89 ], [ %slot1.7, %end342 ], [ %slot1.2, %done24 ]
  %v715 = phi float [ -0.000000e+00, %end89 ], [ %v702, %end342 ], [ -0.000000e+00, %done24 ]
  %v716 = phi float [ %v66, %end89 ], [ %v703, %end342 ], [ %v66, %done24 ]
  %v717 = fadd float %v715, %v716
  %v718 = getelementptr i8, ptr %block, i64 36
  %v719 = load i32, ptr %v718, align 4, !invariant.load !0
  %v720 = icmp ne i32 %v719, 0
  br i1 %v720, label %then721, label %end723

then721:                                          ; preds = %end75
  %v724 = getelementptr float, ptr %v18, i64 0
  %v725 = load float, ptr %v724, align 4
  %v726 = fadd float %v725, %v717
  %v727 = getelementptr float, ptr %v18, i64 0
  store float %v726, ptr %v727, align 4
  br label %end723

end723:                                           ; preds = %end75, %then721
  %v728 = getelementptr float, ptr %v15, i64 0
  store float 0.000000e+00, ptr %v728, align 4
  %v729 = add nuw i32 %v9, 1
  %v730 = icmp ult i32 %v729, %last
  br i1 %v730, label %loop7, label %common.ret
}

; Function Attrs: nounwind
define hidden void @k0_newton_adjoint.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
entry:
  %slot7 = alloca i32, align 4
  %slot8 = alloca i32, align 4
  store i32 8064, ptr %slot8, align 4
  %v1 = and i32 %flag, 1
  %v2 = icmp ne i32 %v1, 0
  %v3 = and i32 %flag, 2
  %v4 = icmp ne i32 %v3, 0
  %v5 = getelementptr i8, ptr %workspace, i64 -64
  %v6 = select i1 %v4, ptr %v5, ptr null
  call void @llvm.x86.sse.stmxcsr(ptr %slot7)
  call void @llvm.x86.sse.ldmxcsr(ptr %slot8)
  br label %loop9

loop9:                                            ; preds = %end20, %entry
  %v11 = phi i32 [ %first, %entry ], [ %v14, %end20 ]
  %v12 = sub i32 %last, %v11
  %v13 = call i32 @llvm.umin.i32(i32 %v12, i32 4194304)
  %v14 = add i32 %v11, %v13
  %v15 = call preserve_allcc i32 @stops(ptr %v6)
  %v16 = icmp ne i32 %v15, 0
  %v17 = xor i1 %v16, true
  br i1 %v17, label %then18, label %end20, !prof !2

then18:                                           ; preds = %loop9
  call void @k0_newton_adjoint.strided.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fma.f32(float, float, float) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.roundeven.f32(float) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smax.i64(i64, i64) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smin.i64(i64, i64) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.umin.i64(i64, i64) #3

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #4

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #5

attributes #0 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #1 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nounwind }
attributes #5 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1, i32 1000}
!2 = !{!"branch_weights", i32 1000, i32 1}
