// SPLAT fills a register, named both as x and as y, with one byte.
#define SPLAT(value, x, y) \
	MOVL         $value, AX \
	VMOVD        AX, x      \
	VPBROADCASTB x, y
