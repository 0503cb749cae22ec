export interface Shape { side: number }
exports.area = (shape: Shape): number => shape.side ** 2;
