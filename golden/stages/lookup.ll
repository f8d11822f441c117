; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind
define internal void @report.0ptr.0i32.0i32.0i64.0i64(ptr %p0, i32 %p1, i32 %p2, i64 %p3, i64 %p4) #0 {
entry:
  %v1 = getelementptr i8, ptr %p0, i64 0
  %v2 = cmpxchg ptr %v1, i32 0, i32 %p2 monotonic monotonic, align 4
  %v3 = extractvalue { i32, i1 } %v2, 0
  %v4 = icmp eq i32 %v3, 0
  br i1 %v4, label %then5, label %end7

then5:                                            ; preds = %entry
  %v8 = getelementptr i8, ptr %p0, i64 4
  store i32 %p1, ptr %v8, align 4
  %v9 = getelementptr i8, ptr %p0, i64 8
  store i64 %p3, ptr %v9, align 8
  %v10 = getelementptr i8, ptr %p0, i64 16
  store i64 %p4, ptr %v10, align 8
  br label %end7

end7:                                             ; preds = %entry, %then5
  ret void
}

; Function Attrs: noinline nounwind
define internal float @atomic_add.f32.0ptr.0i1.0float(ptr %p0, i1 %p1, float %p2) #0 {
entry:
  br i1 %p1, label %then1, label %else2

then1:                                            ; preds = %entry
  %v4 = load float, ptr %p0, align 4
  %v5 = fadd float %v4, %p2
  store float %v5, ptr %p0, align 4
  br label %end3

else2:                                            ; preds = %entry
  %v6 = atomicrmw fadd ptr %p0, float %p2 monotonic, align 4
  br label %end3

end3:                                             ; preds = %else2, %then1
  %v7 = phi float [ %v4, %then1 ], [ %v6, %else2 ]
  ret float %v7
}

; Function Attrs: noinline nounwind
define internal void @k0_lookup.strided.task(ptr noalias readonly align 8 dereferenceable(72) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
entry:
  %v3 = icmp ult i32 %first, %last
  br i1 %v3, label %loop7, label %end6

loop7:                                            ; preds = %entry, %end94
  %v9 = phi i32 [ %v107, %end94 ], [ %first, %entry ]
  %v10 = getelementptr i8, ptr %block, i64 52
  %v11 = load i32, ptr %v10, align 4, !invariant.load !0
  %v12 = add i32 %v11, %v9
  %v13 = getelementptr i8, ptr %block, i64 8
  %v14 = load i64, ptr %v13, align 8, !invariant.load !0
  %v15 = inttoptr i64 %v14 to ptr
  %v16 = getelementptr i8, ptr %block, i64 24
  %v17 = load i64, ptr %v16, align 8, !invariant.load !0
  %v18 = inttoptr i64 %v17 to ptr
  %v19 = getelementptr i8, ptr %block, i64 40
  %v20 = load i64, ptr %v19, align 8, !invariant.load !0
  %v21 = inttoptr i64 %v20 to ptr
  %v22 = icmp slt i32 %v12, 0
  %v23 = getelementptr i8, ptr %block, i64 60
  %v24 = load i32, ptr %v23, align 4, !invariant.load !0
  %v25 = add i32 %v12, %v24
  %v26 = select i1 %v22, i32 %v25, i32 %v12
  %v27 = getelementptr i8, ptr %block, i64 60
  %v28 = load i32, ptr %v27, align 4, !invariant.load !0
  %v29 = icmp ult i32 %v26, %v28
  %v30 = xor i1 %v29, true
  br i1 %v30, label %then31, label %end33, !prof !1

then31:                                           ; preds = %loop7
  %v34 = zext i32 %v12 to i64
  %v35 = getelementptr i8, ptr %block, i64 60
  %v36 = load i32, ptr %v35, align 4, !invariant.load !0
  %v37 = zext i32 %v36 to i64
  %v38 = getelementptr i8, ptr %block, i64 0
  %v39 = load i64, ptr %v38, align 8, !invariant.load !0
  %v40 = getelementptr i8, ptr %block, i64 48
  %v41 = load i32, ptr %v40, align 4, !invariant.load !0
  %v42 = inttoptr i64 %v39 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v42, i32 %v41, i32 1, i64 %v34, i64 %v37)
  br label %end33

end33:                                            ; preds = %loop7, %then31
  %v43 = icmp slt i32 %v12, 0
  %v44 = getelementptr i8, ptr %block, i64 60
  %v45 = load i32, ptr %v44, align 4, !invariant.load !0
  %v46 = add i32 %v12, %v45
  %v47 = select i1 %v43, i32 %v46, i32 %v12
  %v48 = getelementptr i8, ptr %block, i64 60
  %v49 = load i32, ptr %v48, align 4, !invariant.load !0
  %v50 = icmp ult i32 %v47, %v49
  br i1 %v50, label %then51, label %end53

then51:                                           ; preds = %end33
  %v54 = sext i32 %v47 to i64
  %v55 = getelementptr i8, ptr %block, i64 16
  %v56 = load i64, ptr %v55, align 8, !invariant.load !0
  %v57 = mul i64 %v54, %v56
  %v58 = add i64 0, %v57
  %v59 = add i64 %v58, 0
  %v60 = getelementptr i32, ptr %v15, i64 %v59
  %v61 = load i32, ptr %v60, align 4, !invariant.load !0
  br label %end53

end53:                                            ; preds = %end33, %then51
  %v62 = phi i32 [ %v61, %then51 ], [ 0, %end33 ]
  %v63 = icmp slt i32 %v62, 0
  %v64 = getelementptr i8, ptr %block, i64 64
  %v65 = load i32, ptr %v64, align 4, !invariant.load !0
  %v66 = add i32 %v62, %v65
  %v67 = select i1 %v63, i32 %v66, i32 %v62
  %v68 = getelementptr i8, ptr %block, i64 64
  %v69 = load i32, ptr %v68, align 4, !invariant.load !0
  %v70 = icmp ult i32 %v67, %v69
  %v71 = xor i1 %v70, true
  br i1 %v71, label %then72, label %end74, !prof !1

then72:                                           ; preds = %end53
  %v75 = zext i32 %v62 to i64
  %v76 = getelementptr i8, ptr %block, i64 64
  %v77 = load i32, ptr %v76, align 4, !invariant.load !0
  %v78 = zext i32 %v77 to i64
  %v79 = getelementptr i8, ptr %block, i64 0
  %v80 = load i64, ptr %v79, align 8, !invariant.load !0
  %v81 = getelementptr i8, ptr %block, i64 48
  %v82 = load i32, ptr %v81, align 4, !invariant.load !0
  %v83 = inttoptr i64 %v80 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v83, i32 %v82, i32 2, i64 %v75, i64 %v78)
  br label %end74

end74:                                            ; preds = %end53, %then72
  %v84 = icmp slt i32 %v62, 0
  %v85 = getelementptr i8, ptr %block, i64 64
  %v86 = load i32, ptr %v85, align 4, !invariant.load !0
  %v87 = add i32 %v62, %v86
  %v88 = select i1 %v84, i32 %v87, i32 %v62
  %v89 = getelementptr i8, ptr %block, i64 64
  %v90 = load i32, ptr %v89, align 4, !invariant.load !0
  %v91 = icmp ult i32 %v88, %v90
  br i1 %v91, label %then92, label %end94

then92:                                           ; preds = %end74
  %v95 = sext i32 %v88 to i64
  %v96 = getelementptr i8, ptr %block, i64 32
  %v97 = load i64, ptr %v96, align 8, !invariant.load !0
  %v98 = mul i64 %v95, %v97
  %v99 = add i64 0, %v98
  %v100 = add i64 %v99, 0
  %v101 = getelementptr float, ptr %v18, i64 %v100
  %v102 = load float, ptr %v101, align 4, !invariant.load !0
  br label %end94

end94:                                            ; preds = %end74, %then92
  %v103 = phi float [ %v102, %then92 ], [ 0.000000e+00, %end74 ]
  %v104 = add i64 0, 0
  %v105 = getelementptr float, ptr %v21, i64 %v104
  %v106 = call float @atomic_add.f32.0ptr.0i1.0float(ptr %v105, i1 %alone, float %v103)
  %v107 = add nuw i32 %v9, 1
  %v108 = icmp ult i32 %v107, %last
  br i1 %v108, label %loop7, label %end6

end6:                                             ; preds = %entry, %end94
  ret void
}

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #1 {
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

; Function Attrs: nounwind
define hidden void @k0_lookup.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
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
  call void @k0_lookup.strided.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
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

attributes #0 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #1 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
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

; Function Attrs: noinline nounwind
define internal void @report.0ptr.0i32.0i32.0i64.0i64(ptr %p0, i32 %p1, i32 %p2, i64 %p3, i64 %p4) #0 {
entry:
  %v1 = getelementptr i8, ptr %p0, i64 0
  %v2 = cmpxchg ptr %v1, i32 0, i32 %p2 monotonic monotonic, align 4
  %v3 = extractvalue { i32, i1 } %v2, 0
  %v4 = icmp eq i32 %v3, 0
  br i1 %v4, label %then5, label %end7

then5:                                            ; preds = %entry
  %v8 = getelementptr i8, ptr %p0, i64 4
  store i32 %p1, ptr %v8, align 4
  %v9 = getelementptr i8, ptr %p0, i64 8
  store i64 %p3, ptr %v9, align 8
  %v10 = getelementptr i8, ptr %p0, i64 16
  store i64 %p4, ptr %v10, align 8
  br label %end7

end7:                                             ; preds = %entry, %then5
  ret void
}

; Function Attrs: noinline nounwind
define internal float @atomic_add.f32.0ptr.0i1.0float(ptr %p0, i1 %p1, float %p2) #0 {
entry:
  br i1 %p1, label %then1, label %else2

then1:                                            ; preds = %entry
  %v4 = load float, ptr %p0, align 4
  %v5 = fadd float %v4, %p2
  store float %v5, ptr %p0, align 4
  br label %end3

else2:                                            ; preds = %entry
  %v6 = atomicrmw fadd ptr %p0, float %p2 monotonic, align 4
  br label %end3

end3:                                             ; preds = %else2, %then1
  %v7 = phi float [ %v4, %then1 ], [ %v6, %else2 ]
  ret float %v7
}

; Function Attrs: noinline nounwind
define internal void @k0_lookup_adjoint.strided.task(ptr noalias readonly align 8 dereferenceable(72) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
entry:
  %v3 = icmp ult i32 %first, %last
  br i1 %v3, label %loop7, label %end6

loop7:                                            ; preds = %entry, %end92
  %v9 = phi i32 [ %v112, %end92 ], [ %first, %entry ]
  %v10 = getelementptr i8, ptr %block, i64 52
  %v11 = load i32, ptr %v10, align 4, !invariant.load !0
  %v12 = add i32 %v11, %v9
  %v13 = getelementptr i8, ptr %block, i64 8
  %v14 = load i64, ptr %v13, align 8, !invariant.load !0
  %v15 = inttoptr i64 %v14 to ptr
  %v16 = getelementptr i8, ptr %block, i64 24
  %v17 = load i64, ptr %v16, align 8, !invariant.load !0
  %v18 = inttoptr i64 %v17 to ptr
  %v19 = getelementptr i8, ptr %block, i64 32
  %v20 = load i64, ptr %v19, align 8, !invariant.load !0
  %v21 = inttoptr i64 %v20 to ptr
  %v22 = icmp slt i32 %v12, 0
  %v23 = getelementptr i8, ptr %block, i64 60
  %v24 = load i32, ptr %v23, align 4, !invariant.load !0
  %v25 = add i32 %v12, %v24
  %v26 = select i1 %v22, i32 %v25, i32 %v12
  %v27 = getelementptr i8, ptr %block, i64 60
  %v28 = load i32, ptr %v27, align 4, !invariant.load !0
  %v29 = icmp ult i32 %v26, %v28
  %v30 = xor i1 %v29, true
  br i1 %v30, label %then31, label %end33, !prof !1

then31:                                           ; preds = %loop7
  %v34 = zext i32 %v12 to i64
  %v35 = getelementptr i8, ptr %block, i64 60
  %v36 = load i32, ptr %v35, align 4, !invariant.load !0
  %v37 = zext i32 %v36 to i64
  %v38 = getelementptr i8, ptr %block, i64 0
  %v39 = load i64, ptr %v38, align 8, !invariant.load !0
  %v40 = getelementptr i8, ptr %block, i64 48
  %v41 = load i32, ptr %v40, align 4, !invariant.load !0
  %v42 = inttoptr i64 %v39 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v42, i32 %v41, i32 1, i64 %v34, i64 %v37)
  br label %end33

end33:                                            ; preds = %loop7, %then31
  %v43 = icmp slt i32 %v12, 0
  %v44 = getelementptr i8, ptr %block, i64 60
  %v45 = load i32, ptr %v44, align 4, !invariant.load !0
  %v46 = add i32 %v12, %v45
  %v47 = select i1 %v43, i32 %v46, i32 %v12
  %v48 = getelementptr i8, ptr %block, i64 60
  %v49 = load i32, ptr %v48, align 4, !invariant.load !0
  %v50 = icmp ult i32 %v47, %v49
  br i1 %v50, label %then51, label %end53

then51:                                           ; preds = %end33
  %v54 = sext i32 %v47 to i64
  %v55 = getelementptr i8, ptr %block, i64 16
  %v56 = load i64, ptr %v55, align 8, !invariant.load !0
  %v57 = mul i64 %v54, %v56
  %v58 = add i64 0, %v57
  %v59 = add i64 %v58, 0
  %v60 = getelementptr i32, ptr %v15, i64 %v59
  %v61 = load i32, ptr %v60, align 4, !invariant.load !0
  br label %end53

end53:                                            ; preds = %end33, %then51
  %v62 = phi i32 [ %v61, %then51 ], [ 0, %end33 ]
  %v63 = icmp slt i32 %v62, 0
  %v64 = getelementptr i8, ptr %block, i64 64
  %v65 = load i32, ptr %v64, align 4, !invariant.load !0
  %v66 = add i32 %v62, %v65
  %v67 = select i1 %v63, i32 %v66, i32 %v62
  %v68 = getelementptr i8, ptr %block, i64 64
  %v69 = load i32, ptr %v68, align 4, !invariant.load !0
  %v70 = icmp ult i32 %v67, %v69
  %v71 = xor i1 %v70, true
  br i1 %v71, label %then72, label %end74, !prof !1

then72:                                           ; preds = %end53
  %v75 = zext i32 %v62 to i64
  %v76 = getelementptr i8, ptr %block, i64 64
  %v77 = load i32, ptr %v76, align 4, !invariant.load !0
  %v78 = zext i32 %v77 to i64
  %v79 = getelementptr i8, ptr %block, i64 0
  %v80 = load i64, ptr %v79, align 8, !invariant.load !0
  %v81 = getelementptr i8, ptr %block, i64 48
  %v82 = load i32, ptr %v81, align 4, !invariant.load !0
  %v83 = inttoptr i64 %v80 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v83, i32 %v82, i32 2, i64 %v75, i64 %v78)
  br label %end74

end74:                                            ; preds = %end53, %then72
  %v84 = add i64 0, 0
  %v85 = getelementptr float, ptr %v18, i64 %v84
  %v86 = load float, ptr %v85, align 4, !invariant.load !0
  %v87 = getelementptr i8, ptr %block, i64 68
  %v88 = load i32, ptr %v87, align 4, !invariant.load !0
  %v89 = icmp ne i32 %v88, 0
  br i1 %v89, label %then90, label %end92

then90:                                           ; preds = %end74
  %v93 = icmp slt i32 %v62, 0
  %v94 = getelementptr i8, ptr %block, i64 64
  %v95 = load i32, ptr %v94, align 4, !invariant.load !0
  %v96 = add i32 %v62, %v95
  %v97 = select i1 %v93, i32 %v96, i32 %v62
  %v98 = getelementptr i8, ptr %block, i64 64
  %v99 = load i32, ptr %v98, align 4, !invariant.load !0
  %v100 = icmp ult i32 %v97, %v99
  br i1 %v100, label %then101, label %end92

then101:                                          ; preds = %then90
  %v104 = sext i32 %v97 to i64
  %v105 = getelementptr i8, ptr %block, i64 40
  %v106 = load i64, ptr %v105, align 8, !invariant.load !0
  %v107 = mul i64 %v104, %v106
  %v108 = add i64 0, %v107
  %v109 = add i64 %v108, 0
  %v110 = getelementptr float, ptr %v21, i64 %v109
  %v111 = call float @atomic_add.f32.0ptr.0i1.0float(ptr %v110, i1 %alone, float %v86)
  br label %end92

end92:                                            ; preds = %end74, %then101, %then90
  %v112 = add nuw i32 %v9, 1
  %v113 = icmp ult i32 %v112, %last
  br i1 %v113, label %loop7, label %end6

end6:                                             ; preds = %entry, %end92
  ret void
}

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #1 {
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

; Function Attrs: nounwind
define hidden void @k0_lookup_adjoint.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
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
  call void @k0_lookup_adjoint.strided.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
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

attributes #0 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #1 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nounwind }
attributes #5 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1, i32 1000}
!2 = !{!"branch_weights", i32 1000, i32 1}
