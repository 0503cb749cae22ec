const cluster=require('cluster'),http=require('http');
if(cluster.isPrimary){let n=0;cluster.fork();cluster.fork();cluster.on('listening',async(w,{port})=>{if(++n<2)return;const s=new Set;for(let i=0;i<4;i++)s.add(await new Promise(r=>http.get({port,host:'127.0.0.1',agent:false},x=>{let b='';x.on('data',d=>b+=d).on('end',()=>r(b.length+b[0]))})));console.log([...s].sort());cluster.disconnect(()=>console.log('all gone'))})}
else http.createServer((q,r)=>r.end(`${cluster.worker.id}`.repeat(70000))).listen(0,'127.0.0.1')
