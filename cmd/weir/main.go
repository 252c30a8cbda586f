// Weir runs streaming SQL over partitioned state.
package main

import "github.com/weirstream/weir/cmd"

func main() { cmd.Main() }
