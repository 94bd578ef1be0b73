//go:build (amd64 || arm64) && !purego

package minilm

// tileByQuarters is the tile for processors whose registers cannot hold a whole one.
func tileByQuarters(out []float32, stride int, a matrix, panel, bias []float32, used int) {
	checkTile(out, stride, a, panel, bias)
	for row := 0; row < tileRows; row += 4 {
		for lane := 0; lane < min(used, lanes); lane += 16 {
			tile4x16(&out[row*stride+lane], stride, &a.data[row*a.down], a.down, a.across, &panel[lane], len(panel)/lanes, &bias[row])
		}
	}
}

//go:noescape
func tile4x16(out *float32, stride int, a *float32, down, across int, panel *float32, rows int, bias *float32)

// checkTile panics unless a tile stays within its slices. Assembly has no
// bounds checks of its own.
func checkTile(out []float32, stride int, a matrix, panel, bias []float32) {
	_ = out[(tileRows-1)*stride+lanes-1]
	_ = a.data[(tileRows-1)*a.down+(len(panel)/lanes-1)*a.across]
	_ = panel[lanes-1]
	_ = bias[tileRows-1]
}
