const fs=require('fs'),readline=require('readline');fs.writeFileSync('l','a\r\nb\n\nc');
const rl=readline.createInterface({crlfDelay:Infinity,input:fs.createReadStream('l',{highWaterMark:2})});
rl.on('line',l=>{console.log([l]);process.nextTick(()=>console.log('tick'))}).on('close',()=>console.log('close')).on('pause',()=>console.log('pause'))
