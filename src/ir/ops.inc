// OP(name, trait): every operation of the IR, as one thread sees it. Values are bits of some width; the operation
// says how to read them, and a float's format follows from its width. Every operation is total.

// Leaves. `immediate` is the bits, a byte offset into the parameters, an index into Kernel::symbols, a Special, or an
// index into Kernel::locals (which gives a 32-bit local address).
OP(Constant, kLeaf)
OP(Parameter, kLeaf)
OP(Symbol, kLeaf)
OP(Special, kLeaf)
OP(LocalAddress, kLeaf)

// Integers. Operands and result have one type; And, Or, Xor, Equal, NotEqual and Select also take predicates.
OP(Add, kCommutative)
OP(Subtract, kPure)
OP(Multiply, kCommutative)
OP(MultiplyHighSigned, kCommutative)
OP(MultiplyHighUnsigned, kCommutative)
OP(DivideSigned, kPure)  // by zero: all ones, for the remainders too
OP(DivideUnsigned, kPure)
OP(RemainderSigned, kPure)
OP(RemainderUnsigned, kPure)
OP(And, kCommutative)
OP(Or, kCommutative)
OP(Xor, kCommutative)
OP(ShiftLeft, kPure)  // an amount of the width or more shifts every bit out
OP(ShiftRightSigned, kPure)
OP(ShiftRightUnsigned, kPure)
OP(MinSigned, kCommutative)
OP(MinUnsigned, kCommutative)
OP(MaxSigned, kCommutative)
OP(MaxUnsigned, kCommutative)
OP(CountOnes, kPure)
OP(LeadingZeros, kPure)
OP(ReverseBits, kPure)
OP(Equal, kCommutative)
OP(NotEqual, kCommutative)
OP(LessSigned, kPure)
OP(LessUnsigned, kPure)
OP(Select, kPure)  // predicate, if true, if false
OP(Truncate, kPure)
OP(ZeroExtend, kPure)
OP(SignExtend, kPure)

// Floats of 32 or 64 bits, as IEEE 754 defines them, rounded to nearest even. A NaN result has any payload.
OP(FloatAdd, kFloat)
OP(FloatSubtract, kFloat)
OP(FloatMultiply, kFloat)
OP(FloatDivide, kFloat)
OP(FloatFma, kFloat)  // for 32 bits, `immediate` is any Rounding
OP(FloatSqrt, kFloat)
OP(FloatRound, kFloat)  // to a whole number; `immediate` is a Rounding
OP(FloatMin, kFloat)    // a NaN loses to a number, and -0 is below +0
OP(FloatMax, kFloat)
OP(FloatCompare, kFloat)   // `immediate` is the set of Relations that make it true
OP(FloatConvert, kFloat)   // between 16 (half) and 32 bits, or 32 and 64
OP(FloatToSigned, kFloat)  // toward zero, saturating; a NaN gives 0
OP(FloatToUnsigned, kFloat)
OP(SignedToFloat, kPure)
OP(UnsignedToFloat, kPure)
OP(CanonicalNan, kPure)  // a 32-bit NaN becomes 0x7fffffff; dropped where only arithmetic sees the result

// Between a 32-bit address in `access.space` and a generic one.
OP(ToGeneric, kPure)
OP(FromGeneric, kPure)

// Memory, described by `access`. A vector is several results or values of one type, aligned as a whole.
OP(Load, kRead)      // address -> values
OP(Store, kEffect)   // address, values
OP(Atomic, kEffect)  // address, values, and for compare-and-swap as many expected values -> old values
OP(Fence, kEffect)

// Waits for the lanes in a member mask, which must come to a Meet with the same `immediate` and mask.
// member mask, values -> the members that have not exited, and the values with all those lanes filled in
OP(Meet, kEffect)
// A result of Meet, a lane number below 32 -> that lane's value. With the members as a third operand, a lane that is
// neither one of them nor active gives 0, unless the value is uniform.
OP(ReadLane, kAcrossLanes)
OP(Ballot, kAcrossLanes)    // a predicate result of Meet -> its 32 bits; only the members' bits have a meaning
OP(ActiveMask, kAcrossLanes)

// Described by `barrier`. id, thread count (0: all), and for kCount a predicate -> for kCount, how many were true.
// Cluster barriers have no operands.
OP(Barrier, kEffect)

// Calls Kernel::services[immediate].
OP(Call, kEffect)

// In counted code, the start of a segment of Kernel::listing.
OP(Mark, kEffect)

// Before SSA construction: `immediate` is the register.
OP(GetRegister, kRead)
OP(SetRegister, kEffect)
// After it: one operand for each of the block's predecessors.
OP(Phi, kRead)
