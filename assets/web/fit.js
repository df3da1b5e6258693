// Fit a map's extent, which its tags hold, into its frame without distortion.
export default ({plot}) => {
  const [left, bottom, right, top] = plot.tags
  const frame = ["inner_width", "inner_height"].map((name) => plot.property(name))
  if (left === undefined || frame.some((side) => side.is_unset || side.get_value() < 20)) return
  const [width, height] = frame.map((side) => side.get_value())
  const half = Math.max((right - left) / width, (top - bottom) / height) / 2
  const x = (left + right) / 2, y = (bottom + top) / 2
  plot.x_range.setv({start: x - half * width, end: x + half * width})
  plot.y_range.setv({start: y - half * height, end: y + half * height})
}
